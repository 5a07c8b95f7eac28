"""Latency: how long recall takes."""

import streamlit as st
from ui import show
from ui.context import Names, named, t, view
from ui.tables import table

from memtether.analytics import latency, recalls

if (clients := recalls.per_client(view())).empty:
    show.empty(t("No recalls here"), t("Every recall is timed. Chat through a connected client and come back."))
else:
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        stage = st.segmented_control(
            t("Stage"),
            latency.STAGES,
            default="total",
            required=True,
            format_func=Names(),
            key="stage",
            bind="query-params",
            label_visibility="collapsed",
            wrap=True,
        )
        client = show.client_filter(clients["client"].tolist())
    tables = latency.breakdown(view(), stage, client)
    overall = tables["stage"].set_index("stage").loc[stage]
    with st.grid(4, min_column_width=170):
        st.metric(t("Recalls"), f"{overall['recalls']:,.0f}", border=True)
        for name in ("p50", "p95", "p99"):
            st.metric(f"{name} (ms)", f"{overall[name]:,.1f}", border=True)

    stages = t("Drain captures what was just said. Then the request is embedded, searched for and ranked.")
    charts: dict[latency.Grouping, str] = {
        "period": t("Over time"),
        "stage": t("By stage"),
        "client": t("By client"),
        "store_size": t("Against store size"),
    }
    with st.grid(2, min_column_width=340):
        for by, title in charts.items():
            with st.card(title, help=stages if by == "stage" else None):
                show.chart(latency.percentiles_chart(view(), tables[by]), title, f"by_{by}")
    about = t("Ordered by: {stage}. Open one to see it in Recalls.", stage=named(stage))
    with st.card(t("The slowest"), caption=about):
        others = " ".join(f"{each}_ms" for each in latency.STAGES if each != stage)
        rows = latency.slowest(view(), client, stage=stage)
        columns = f"{stage}_ms query client at {others}"
        table(rows, columns, t("The slowest"), "slowest", opens="recall", widths={"query": 170})
