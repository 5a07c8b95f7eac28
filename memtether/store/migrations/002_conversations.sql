-- Suggestions. A CHECK cannot be altered, so the column that has one is replaced.
-- A suggested memory has no version rows: the store has yet to believe it.

DROP INDEX memories_by_namespace;
DROP INDEX memories_standing;
DROP TRIGGER memory_changed;
ALTER TABLE memories RENAME COLUMN status TO former_status;
ALTER TABLE memories ADD COLUMN status TEXT NOT NULL DEFAULT 'active'
    CHECK (status IN ('active', 'superseded', 'retired', 'archived', 'suggested', 'dismissed'));
UPDATE memories SET status = former_status WHERE former_status != 'active';
ALTER TABLE memories DROP COLUMN former_status;
CREATE INDEX memories_by_namespace ON memories (namespace, status, type, stated_at);
CREATE INDEX memories_standing ON memories (namespace) WHERE status = 'active' AND (standing OR pinned);

CREATE TRIGGER memory_changed AFTER UPDATE OF namespace, status, private, speaker, valid_from ON memories BEGIN
    INSERT INTO changes (corpus, key, reworded) VALUES ('memories', new.key, new.namespace != old.namespace);
    INSERT INTO changes (corpus, key, reworded) SELECT 'memories', -key, 1 FROM memory_versions
    WHERE memory = new.id AND search_text IS NOT NULL AND new.namespace != old.namespace;
END;

CREATE TRIGGER memory_approved_outside AFTER UPDATE OF status ON memories
WHEN old.status IN ('suggested', 'dismissed') AND new.status = 'active'
    AND NOT EXISTS (SELECT 1 FROM memory_versions WHERE memory = new.id) BEGIN
    UPDATE memories SET search_text = NULL WHERE key = new.key;
END;

ALTER TABLE capture_log RENAME COLUMN outcome TO former_outcome;
ALTER TABLE capture_log ADD COLUMN outcome TEXT NOT NULL DEFAULT 'rejected'
    CHECK (outcome IN ('created', 'confirmed', 'suggested', 'rejected'));
UPDATE capture_log SET outcome = former_outcome WHERE former_outcome != 'rejected';
ALTER TABLE capture_log DROP COLUMN former_outcome;
CREATE INDEX captures_by_memory ON capture_log (memory) WHERE memory IS NOT NULL;

-- Why a memory is standing, or 'cleared' once the user has said that it is not.
ALTER TABLE memories ADD COLUMN standing_reason TEXT;
-- A digest of the conversation that last stated it, so that a second one is recognised after the messages are gone.
ALTER TABLE memories ADD COLUMN conversation TEXT;
CREATE INDEX memories_by_conversation ON memories (conversation) WHERE conversation IS NOT NULL;

-- How often it has been given to a client.
ALTER TABLE memories ADD COLUMN uses INTEGER NOT NULL DEFAULT 0;
UPDATE memories SET uses = max(
    (SELECT count(*) FROM recall_hits WHERE memory = memories.id),
    (SELECT count(*) FROM turn_memories WHERE memory = memories.id),
    q_value > 0.5
);

-- Whether it was typed to an agent at work in a folder.
ALTER TABLE messages ADD COLUMN at_work INTEGER NOT NULL DEFAULT 0;
UPDATE messages SET at_work = 1 WHERE instr(namespace, 'project:') = 1;
-- Judged on its wording while the model was missing, and waiting to be judged with it.
ALTER TABLE capture_queue ADD COLUMN awaits_model INTEGER NOT NULL DEFAULT 0;

-- Forgetting. A forgotten memory has ended, and only the home's owner still reads it. Reviving it takes the mark away.
ALTER TABLE memories ADD COLUMN forgotten_at INTEGER;
CREATE INDEX memories_forgotten ON memories (forgotten_at) WHERE forgotten_at IS NOT NULL;
CREATE TRIGGER memory_unforgotten AFTER UPDATE OF status ON memories
WHEN new.forgotten_at IS NOT NULL AND new.status IN ('active', 'suggested') BEGIN
    UPDATE memories SET forgotten_at = NULL WHERE key = new.key;
END;

-- A forgotten message moves here, under the id that it had, so that no index or search can reach it.
CREATE TABLE forgotten_messages (
    id INTEGER PRIMARY KEY,
    ref TEXT,
    namespace TEXT NOT NULL,
    source TEXT NOT NULL,
    owner TEXT,
    conversation TEXT NOT NULL,
    speaker TEXT,
    text TEXT NOT NULL,
    time INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    private INTEGER NOT NULL,
    import_id TEXT,
    forgotten_at INTEGER NOT NULL,
    memories TEXT NOT NULL -- the ids of those that it stated
);

-- Where each live conversation stands, by a digest of its name.
CREATE TABLE last_words (
    conversation TEXT PRIMARY KEY,
    at INTEGER NOT NULL,
    message INTEGER, -- what "forget that" points at; NULL if the last thing said was not stored
    secret_asked INTEGER NOT NULL DEFAULT 0, -- the reply to it asked for a password or a key
    withheld INTEGER NOT NULL DEFAULT 0, -- something was kept out, which any later reply may repeat
    confidence TEXT, -- a request that puts later messages off the record
    answer TEXT -- its identity, if it answered such a reply, so that it is redacted alike when it is sent again
) WITHOUT ROWID;

-- People. A personal memory is about its owner, and stays theirs alone in a namespace that others read.
ALTER TABLE memories ADD COLUMN personal INTEGER NOT NULL DEFAULT 0;
UPDATE memories SET personal = 1
WHERE type IN ('fact', 'preference', 'constraint') AND (source, owner) IN (SELECT name, owner FROM tokens)
    AND (content LIKE 'I %' OR content LIKE 'I''%' OR content LIKE 'My %' OR content GLOB '我[^们們]*');
-- The rest takes the model, and is judged before a project is next shared.
INSERT INTO meta SELECT 'unscreened', key FROM memories WHERE namespace LIKE 'project:%' ORDER BY key DESC LIMIT 1;
CREATE INDEX memories_personal ON memories (namespace) WHERE personal;
CREATE INDEX messages_owned ON messages (namespace) WHERE owner IS NOT NULL;

-- What each recall gave, in the masked words of that moment. A search that a door put into words has them as its block.
ALTER TABLE recall_hits ADD COLUMN content TEXT;
CREATE TABLE recall_messages (
    recall TEXT NOT NULL,
    message INTEGER NOT NULL,
    rank INTEGER NOT NULL,
    score REAL NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (recall, message)
);
CREATE INDEX recalls_by_message ON recall_messages (message);

CREATE TRIGGER recall_of_messages_deleted AFTER DELETE ON recall_log WHEN old.kind = 'messages' BEGIN
    DELETE FROM recall_messages WHERE recall = old.id;
END;

CREATE TRIGGER recalled_message_deleted AFTER DELETE ON messages BEGIN
    UPDATE recall_log SET block = '' WHERE id IN (SELECT recall FROM recall_messages WHERE message = old.id);
    DELETE FROM recall_messages WHERE message = old.id;
END;

-- Conflicts. A doubtful one withholds neither side.
ALTER TABLE conflicts ADD COLUMN doubtful INTEGER NOT NULL DEFAULT 0;
-- A model recorded the resolution, as the user's answer.
ALTER TABLE conflicts ADD COLUMN by_model INTEGER NOT NULL DEFAULT 0;
-- Set on a model's request to retire one of the user's memories, which is then both `old` and `new`.
ALTER TABLE conflicts ADD COLUMN retire_at INTEGER;
ALTER TABLE conflict_log ADD COLUMN announced INTEGER NOT NULL DEFAULT 0;

DROP TRIGGER memory_in_question;
CREATE TRIGGER memory_in_question AFTER UPDATE OF disputed ON memories WHEN new.disputed = -1 BEGIN
    UPDATE memories SET
        disputed = EXISTS (SELECT 1 FROM conflicts c WHERE (c.old = memories.id OR c.new = memories.id) AND c.resolution IS NULL),
        challenged = EXISTS (
            SELECT 1 FROM conflicts c JOIN memories older ON older.id = c.old JOIN memories newer ON newer.id = c.new
            WHERE (c.old = memories.id OR c.new = memories.id) AND c.resolution IS NULL AND NOT c.doubtful AND iif(
                newer.by_model AND NOT older.by_model,
                c.new = memories.id,
                c.old = memories.id AND newer.valid_from IS NOT newer.due_at
            )
        )
    WHERE key = new.key;
END;
UPDATE conflicts SET doubtful = 1 WHERE score < 0.75
    OR (SELECT owner FROM memories WHERE id = conflicts.old) IS NOT (SELECT owner FROM memories WHERE id = conflicts.new);
UPDATE memories SET disputed = -1 WHERE disputed;

-- Episodes. One is a conversation with its recap, and lasts as long as any of its turns.
CREATE TABLE episodes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    namespace TEXT NOT NULL,
    source TEXT NOT NULL,
    owner TEXT,
    conversation TEXT NOT NULL,
    private INTEGER NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    title TEXT NOT NULL DEFAULT '', -- masked, like the three after it
    text TEXT NOT NULL DEFAULT '',
    edited_title TEXT, -- the user's, which takes the place of the written one
    edited_text TEXT,
    by_llm INTEGER NOT NULL DEFAULT 0,
    slight INTEGER NOT NULL DEFAULT 0, -- a greeting, or only a question about another conversation
    words INTEGER NOT NULL DEFAULT 0, -- in its search text
    version INTEGER NOT NULL DEFAULT 1, -- rises with every change of its turns
    written_version INTEGER NOT NULL DEFAULT 0, -- the one that the recap and the search text were made from
    removals INTEGER NOT NULL DEFAULT 0 -- rises when words leave it
);
CREATE INDEX episodes_by_conversation ON episodes (namespace, conversation, ended);
CREATE INDEX episodes_by_time ON episodes (namespace, ended);
CREATE INDEX episodes_unwritten ON episodes (ended) WHERE written_version != version;
CREATE INDEX episodes_owned ON episodes (namespace) WHERE owner IS NOT NULL;

CREATE TABLE episode_messages (
    message INTEGER PRIMARY KEY,
    episode INTEGER NOT NULL,
    reply INTEGER -- the one that the message answers
);
CREATE INDEX messages_by_episode ON episode_messages (episode, message);
-- The messages below this id have yet to be filed under episodes.
INSERT INTO meta SELECT 'unfiled_below', id + 1 FROM messages ORDER BY id DESC LIMIT 1;

-- What the assistant said: prose only, clipped and masked.
CREATE TABLE replies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    episode INTEGER NOT NULL,
    message INTEGER, -- the one that it follows; NULL if a plan or a hand-off opened the episode
    text TEXT NOT NULL,
    time INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    import_id TEXT,
    with_code TEXT -- the same with the code of a design that it shows, until the answer to it is judged
);
CREATE INDEX replies_with_code ON replies (created_at) WHERE with_code IS NOT NULL;
CREATE INDEX replies_by_episode ON replies (episode);
CREATE INDEX replies_by_message ON replies (message);
CREATE INDEX replies_by_age ON replies (created_at);

ALTER TABLE last_words ADD COLUMN episode INTEGER;
ALTER TABLE last_words ADD COLUMN keeps_reply INTEGER NOT NULL DEFAULT 0; -- nothing was withheld that a reply may echo
ALTER TABLE last_words ADD COLUMN reply INTEGER; -- the last one kept since

-- The episodes that each recall gave. A row outlives the log, since a turn's block does.
CREATE TABLE recall_episodes (
    recall TEXT NOT NULL,
    episode INTEGER NOT NULL,
    rank INTEGER NOT NULL,
    score REAL NOT NULL,
    PRIMARY KEY (recall, episode)
);
CREATE INDEX recalls_by_episode ON recall_episodes (episode);
CREATE INDEX turns_by_recall ON turns (recall) WHERE recall IS NOT NULL;
CREATE INDEX turns_by_message ON turns (message) WHERE message IS NOT NULL;

-- What an episode is found by. It is apart from `episodes`, whose rows change at every turn.
CREATE TABLE episode_texts (id INTEGER PRIMARY KEY, summary TEXT NOT NULL, search_text TEXT NOT NULL);
CREATE VIRTUAL TABLE episodes_fts USING fts5 (
    search_text, content = episode_texts, content_rowid = id, tokenize = "porter unicode61 tokenchars '+#'"
);
CREATE TABLE episodes_vectors (key INTEGER PRIMARY KEY, model TEXT NOT NULL, vector BLOB NOT NULL);

CREATE TRIGGER episode_text_inserted AFTER INSERT ON episode_texts BEGIN
    INSERT INTO episodes_fts (rowid, search_text) VALUES (new.id, new.search_text);
    INSERT OR IGNORE INTO unindexed VALUES ('episodes', new.id);
    INSERT INTO changes (corpus, key, reworded) VALUES ('episodes', new.id, 1);
END;

CREATE TRIGGER episode_text_deleted AFTER DELETE ON episode_texts BEGIN
    INSERT INTO episodes_fts (episodes_fts, rowid, search_text) VALUES ('delete', old.id, old.search_text);
    DELETE FROM episodes_vectors WHERE key = old.id;
    DELETE FROM unindexed WHERE corpus = 'episodes' AND key = old.id;
    INSERT INTO changes (corpus, key) VALUES ('episodes', old.id);
END;

CREATE TRIGGER episode_embedded AFTER INSERT ON episodes_vectors BEGIN
    DELETE FROM unindexed WHERE corpus = 'episodes' AND key = new.key;
    INSERT INTO changes (corpus, key) VALUES ('episodes', new.key);
END;

CREATE TRIGGER filed_message_deleted AFTER DELETE ON messages BEGIN
    DELETE FROM replies WHERE message = old.id;
    DELETE FROM episode_messages WHERE message = old.id;
END;

CREATE TRIGGER episode_message_deleted AFTER DELETE ON episode_messages BEGIN
    UPDATE episodes SET removals = removals + 1 WHERE id = old.episode;
END;

CREATE TRIGGER reply_deleted AFTER DELETE ON replies BEGIN
    UPDATE episodes SET removals = removals + 1 WHERE id = old.episode;
END;

-- Whatever was made from an episode's words goes when any of them do, and the recap is written again from the rest.
CREATE TRIGGER episode_shortened AFTER UPDATE OF removals ON episodes BEGIN
    UPDATE episodes SET title = '', text = '', by_llm = 0, version = version + 1 WHERE id = new.id;
    DELETE FROM episode_texts WHERE id = new.id;
    UPDATE recall_log SET block = '' WHERE id IN (SELECT recall FROM recall_episodes WHERE episode = new.id);
    DELETE FROM turn_memories
    WHERE turn IN (SELECT id FROM turns WHERE recall IN (SELECT recall FROM recall_episodes WHERE episode = new.id));
    UPDATE turns SET block = '', tokens = 0, erased = 1
    WHERE recall IN (SELECT recall FROM recall_episodes WHERE episode = new.id);
    DELETE FROM recall_episodes WHERE episode = new.id;
    DELETE FROM episodes WHERE id = new.id
        AND NOT EXISTS (SELECT 1 FROM episode_messages WHERE episode = new.id)
        AND NOT EXISTS (SELECT 1 FROM replies WHERE episode = new.id);
END;

-- Projects. A namespace that begins with `project:` is one even without a row. A linked one has moved its rows away.
CREATE TABLE projects (namespace TEXT PRIMARY KEY, name TEXT NOT NULL, linked_to TEXT);

-- What a project is recognised by. `person` is who has seen that, and is empty for the home's owner.
CREATE TABLE project_marks (
    kind TEXT NOT NULL, -- remote, root_commit, checkout, folder, parted or former_name
    value TEXT NOT NULL,
    person TEXT NOT NULL,
    namespace TEXT NOT NULL,
    PRIMARY KEY (kind, value, person, namespace)
);

-- The memories, messages and episodes that a link moved out of a namespace, so that they can be compared, and moved back.
CREATE TABLE linked_rows (
    namespace TEXT NOT NULL,
    corpus TEXT NOT NULL,
    key INTEGER NOT NULL,
    uncompared INTEGER NOT NULL,
    PRIMARY KEY (namespace, corpus, key)
);
CREATE INDEX linked_rows_uncompared ON linked_rows (namespace) WHERE uncompared;

-- The project that a message from outside any names as its subject.
ALTER TABLE capture_queue ADD COLUMN named_project TEXT;

-- Set if the message's time is only that of its saving.
ALTER TABLE capture_queue ADD COLUMN age_unknown INTEGER NOT NULL DEFAULT 0;

-- Teammates, and the projects that are shared with each. `name` is the `owner` of their tokens and of what they write.
CREATE TABLE people (name TEXT PRIMARY KEY, added_at INTEGER NOT NULL, removed_at INTEGER);
CREATE TABLE project_members (person TEXT NOT NULL, namespace TEXT NOT NULL, PRIMARY KEY (person, namespace));

-- Whose request it was.
ALTER TABLE recall_log ADD COLUMN owner TEXT;
UPDATE recall_log SET owner = (SELECT owner FROM tokens WHERE name = recall_log.client)
WHERE client IN (SELECT name FROM tokens WHERE owner IS NOT NULL);

-- What was set aside for episodes, without which the choice of memories cannot be replayed.
ALTER TABLE recall_log ADD COLUMN reserved_tokens INTEGER NOT NULL DEFAULT 0;

-- A version of another person's memory that someone has made standing for themselves. The home's owner's is ''.
CREATE TABLE adopted_rules (
    person TEXT NOT NULL,
    memory TEXT NOT NULL,
    version INTEGER NOT NULL,
    PRIMARY KEY (person, memory)
);

-- Devices. An invitation is a token that opens nothing, and is exchanged once for a device's.
ALTER TABLE tokens ADD COLUMN kind TEXT NOT NULL DEFAULT 'client' CHECK (kind IN ('client', 'device', 'invitation'));
ALTER TABLE tokens ADD COLUMN expires_at INTEGER;
ALTER TABLE tokens ADD COLUMN used_at INTEGER; -- when an invitation was accepted, or a device was last seen
ALTER TABLE imports ADD COLUMN owner TEXT;
