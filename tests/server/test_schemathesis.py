"""Generated requests against the OpenAPI spec. `MEMTETHER_FUZZ_EXAMPLES=200` makes it a long run."""

import os

import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from memtether.errors import Unavailable

EXAMPLES = int(os.environ.get("MEMTETHER_FUZZ_EXAMPLES", "4"))


def test_no_request_gets_a_500_or_an_answer_outside_the_spec(keyword_hub, serve, monkeypatch):
    def no_download(model, kind):
        raise Unavailable("Deep mode's model is not fetched for this test.")

    def no_500(context, response, case):
        assert response.status_code != 500, response.text

    monkeypatch.setattr("memtether.inference.loading.prepare", no_download)
    memory = keyword_hub.remember("My editor is Vim")
    keyword_hub.as_client("a-model").correct(memory.id, "My editor is Zed")
    known_ids = {"memories": memory.id, "conflicts": keyword_hub.conflicts()[0].id}

    def fuzz(operation, service):
        modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(st.one_of(modes), st.booleans())
        def run(case, real_id):
            known = known_ids.get(operation.path.split("/")[1])
            if real_id and known and "{id}" in operation.path and operation.method != "delete":
                case.path_parameters = {"id": known}
            checks = [no_500, status_code_conformance, response_schema_conformance]
            case.call_and_validate(headers={"Authorization": f"Bearer {service.token}"}, checks=checks)

        run()

    with serve(keyword_hub) as service:
        operations = [
            each.ok() for each in schemathesis.openapi.from_url(f"{service.url}/openapi.json").get_all_operations()
        ]
        assert len(operations) > 40
        for operation in operations:
            fuzz(operation, service)
