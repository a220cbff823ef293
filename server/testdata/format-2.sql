CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
CREATE TABLE meta (
  id INTEGER PRIMARY KEY,
  config_version INTEGER NOT NULL,
  last_ids TEXT NOT NULL,
  key_check TEXT NOT NULL
);
CREATE TABLE settings (
  id INTEGER PRIMARY KEY,
  paused BOOLEAN NOT NULL,
  tokens_per_day INTEGER NOT NULL,
  tokens_per_month INTEGER NOT NULL,
  cost_per_day REAL NOT NULL,
  cost_per_month REAL NOT NULL
);
CREATE TABLE tokens (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  role TEXT NOT NULL,
  hash TEXT NOT NULL UNIQUE,
  agent_id INTEGER,
  created_at INTEGER NOT NULL
);
CREATE TABLE sign_ins (
  hash TEXT PRIMARY KEY,
  grantor TEXT NOT NULL,
  link BOOLEAN NOT NULL,
  expires_at INTEGER NOT NULL
);
CREATE TABLE providers (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  kind TEXT NOT NULL,
  base_url TEXT NOT NULL,
  api_key TEXT NOT NULL,
  model TEXT NOT NULL,
  preferred BOOLEAN NOT NULL,
  created_at INTEGER NOT NULL
);
CREATE TABLE agents (
  id INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,
  state TEXT NOT NULL,
  inactive_reason TEXT NOT NULL,
  provider_id INTEGER REFERENCES providers,
  model TEXT NOT NULL,
  max_concurrent_runs INTEGER NOT NULL,
  runs_per_hour INTEGER NOT NULL,
  max_output_tokens INTEGER NOT NULL,
  max_run_seconds INTEGER NOT NULL,
  tokens_per_day INTEGER NOT NULL,
  tokens_per_month INTEGER NOT NULL,
  cost_per_day REAL NOT NULL,
  cost_per_month REAL NOT NULL,
  max_steps INTEGER NOT NULL,
  max_tool_seconds INTEGER NOT NULL,
  max_tool_result_kb INTEGER NOT NULL,
  memory BOOLEAN NOT NULL,
  callback_url TEXT NOT NULL,
  signing_secret TEXT NOT NULL,
  program TEXT NOT NULL,
  tools TEXT,
  gated TEXT,
  skill_ids TEXT,
  version_id INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  name TEXT NOT NULL,
  role TEXT NOT NULL,
  role_description TEXT NOT NULL,
  avatar_url TEXT NOT NULL,
  background_color TEXT NOT NULL,
  goal TEXT NOT NULL,
  plan TEXT NOT NULL,
  user_prompt TEXT NOT NULL,
  commands TEXT
);
CREATE TABLE prices (
  model TEXT PRIMARY KEY,
  input_per_million REAL NOT NULL,
  output_per_million REAL NOT NULL
);
CREATE TABLE skills (
  id INTEGER PRIMARY KEY,
  created_at INTEGER NOT NULL,
  name TEXT NOT NULL,
  description TEXT NOT NULL,
  content TEXT NOT NULL
);
CREATE TABLE tool_servers (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  url TEXT NOT NULL,
  header TEXT NOT NULL,
  token TEXT NOT NULL,
  created_at INTEGER NOT NULL
);
CREATE TABLE notes (
  agent_id INTEGER NOT NULL REFERENCES agents,
  key TEXT NOT NULL,
  updated_at INTEGER NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (agent_id, key)
);
CREATE TABLE connectors (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  kind TEXT NOT NULL,
  scheme TEXT NOT NULL,
  secret TEXT NOT NULL,
  old_secret TEXT NOT NULL,
  old_secret_until INTEGER,
  header TEXT NOT NULL,
  redact TEXT,
  body_storage_mb INTEGER NOT NULL,
  stored_bytes INTEGER NOT NULL DEFAULT 0,
  slack_bot_token TEXT NOT NULL,
  slack_app_token TEXT NOT NULL,
  slack_api_url TEXT NOT NULL,
  slack_bot_user_id TEXT NOT NULL,
  slack_bot_name TEXT NOT NULL,
  slack_team TEXT NOT NULL,
  created_at INTEGER NOT NULL
);
CREATE TABLE connector_healths (
  connector_id INTEGER PRIMARY KEY REFERENCES connectors ON DELETE CASCADE,
  socket_mode BOOLEAN NOT NULL,
  socket_until INTEGER,
  socket_opened BOOLEAN NOT NULL,
  fault TEXT NOT NULL,
  fault_since INTEGER,
  missing_scopes TEXT,
  last_error TEXT NOT NULL,
  last_error_at INTEGER
);
CREATE TABLE jobs (
  id INTEGER PRIMARY KEY,
  agent_id INTEGER NOT NULL REFERENCES agents,
  enabled BOOLEAN NOT NULL,
  removed BOOLEAN NOT NULL,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  name TEXT NOT NULL,
  instructions TEXT NOT NULL
);
CREATE INDEX jobs_by_agent ON jobs (agent_id, id);
CREATE TABLE triggers (
  id INTEGER PRIMARY KEY,
  agent_id INTEGER NOT NULL REFERENCES agents,
  job_id INTEGER REFERENCES jobs,
  name TEXT NOT NULL DEFAULT '',
  type TEXT NOT NULL,
  connector_id INTEGER REFERENCES connectors,
  paused BOOLEAN NOT NULL,
  next_fire_at INTEGER,
  revision_id INTEGER,
  failures INTEGER NOT NULL,
  retry_at INTEGER,
  trials INTEGER NOT NULL,
  event_due_at INTEGER,
  run_due_at INTEGER,
  last_failure TEXT NOT NULL,
  trip_reason TEXT NOT NULL,
  reply_url TEXT NOT NULL,
  reply_secret TEXT NOT NULL,
  reply_connector_id INTEGER REFERENCES connectors,
  reply_channel TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  fields TEXT NOT NULL
);
CREATE INDEX triggers_by_agent ON triggers (agent_id, id);
CREATE INDEX triggers_by_connector ON triggers (connector_id, id) WHERE connector_id IS NOT NULL;
CREATE INDEX triggers_by_type ON triggers (type, id);
CREATE INDEX triggers_due ON triggers (next_fire_at, id) WHERE next_fire_at IS NOT NULL;
CREATE INDEX triggers_failing ON triggers (id) WHERE failures > 0;
CREATE INDEX triggers_expecting_events ON triggers (event_due_at) WHERE event_due_at IS NOT NULL;
CREATE INDEX triggers_expecting_runs ON triggers (run_due_at) WHERE run_due_at IS NOT NULL;
CREATE TABLE revisions (
  id INTEGER PRIMARY KEY,
  type TEXT NOT NULL,
  fields TEXT NOT NULL
);
CREATE TABLE events (
  id INTEGER PRIMARY KEY,
  source TEXT NOT NULL,
  connector_id INTEGER,
  received_at INTEGER NOT NULL,
  size INTEGER NOT NULL,
  is_json BOOLEAN NOT NULL,
  replay_of INTEGER,
  method TEXT NOT NULL,
  path TEXT NOT NULL,
  delivery_id TEXT NOT NULL,
  channel TEXT NOT NULL,
  thread TEXT NOT NULL,
  query TEXT NOT NULL,
  headers TEXT NOT NULL
);
CREATE INDEX events_by_connector ON events (connector_id, id) WHERE connector_id IS NOT NULL;
CREATE TABLE bodies (
  event_id INTEGER PRIMARY KEY REFERENCES events,
  connector_id INTEGER NOT NULL,
  wanted BOOLEAN NOT NULL,
  size INTEGER NOT NULL,
  session_id INTEGER,
  start INTEGER NOT NULL,
  content TEXT NOT NULL
);
CREATE INDEX bodies_to_evict ON bodies (connector_id, wanted, event_id);
CREATE TABLE decisions (
  event_id INTEGER NOT NULL REFERENCES events,
  position INTEGER NOT NULL,
  outcome TEXT NOT NULL,
  agent_id INTEGER,
  node_id INTEGER,
  revision_id INTEGER,
  session_id INTEGER,
  run_id INTEGER,
  reason TEXT NOT NULL,
  PRIMARY KEY (event_id, position)
) WITHOUT ROWID;
CREATE INDEX decisions_by_agent ON decisions (agent_id, event_id) WHERE agent_id IS NOT NULL;
CREATE INDEX decisions_by_outcome ON decisions (outcome, event_id);
CREATE TABLE claims (
  node_id INTEGER NOT NULL,
  key TEXT NOT NULL,
  event_id INTEGER NOT NULL,
  claimed_at INTEGER NOT NULL,
  PRIMARY KEY (node_id, key)
) WITHOUT ROWID;
CREATE TABLE threads (
  node_id INTEGER NOT NULL,
  key TEXT NOT NULL,
  session_id INTEGER NOT NULL,
  used_at INTEGER NOT NULL,
  PRIMARY KEY (node_id, key)
) WITHOUT ROWID;
CREATE INDEX threads_by_session ON threads (session_id);
CREATE TABLE replicas (
  owner TEXT PRIMARY KEY,
  alive_until INTEGER NOT NULL
);
CREATE TABLE admissions (
  agent_id INTEGER NOT NULL,
  second INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  PRIMARY KEY (agent_id, second)
) WITHOUT ROWID;
CREATE TABLE sessions (
  id INTEGER PRIMARY KEY,
  agent_id INTEGER NOT NULL REFERENCES agents,
  source TEXT NOT NULL,
  node_id INTEGER,
  job_id INTEGER,
  event_id INTEGER,
  scheduled_at INTEGER,
  created_at INTEGER NOT NULL,
  prompt TEXT NOT NULL
);
CREATE INDEX sessions_by_agent ON sessions (agent_id, id);
CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  session_id INTEGER NOT NULL REFERENCES sessions,
  agent_id INTEGER NOT NULL,
  node_id INTEGER,
  event_id INTEGER,
  source TEXT NOT NULL,
  status TEXT NOT NULL,
  epoch INTEGER NOT NULL,
  owner TEXT NOT NULL,
  lease_until INTEGER,
  held_for TEXT NOT NULL,
  reserved_tokens INTEGER NOT NULL,
  reserved_cost REAL NOT NULL,
  crashes INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  started_at INTEGER,
  completed_at INTEGER,
  model_calls INTEGER NOT NULL,
  input_tokens INTEGER NOT NULL,
  output_tokens INTEGER NOT NULL,
  tool_calls INTEGER NOT NULL,
  cost REAL,
  model TEXT NOT NULL,
  verdict TEXT NOT NULL,
  title TEXT NOT NULL,
  reason TEXT NOT NULL,
  prompt TEXT NOT NULL,
  answer TEXT NOT NULL
, behind BOOLEAN NOT NULL DEFAULT FALSE);
CREATE INDEX runs_by_agent ON runs (agent_id, id);
CREATE INDEX runs_by_session ON runs (session_id, id);
CREATE INDEX runs_open ON runs (status, agent_id, id) WHERE completed_at IS NULL;
CREATE INDEX runs_open_ticks ON runs (node_id) WHERE completed_at IS NULL AND source = 'SCHEDULE';
CREATE TABLE steps (
  id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL REFERENCES runs,
  session_id INTEGER NOT NULL,
  kind TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  input_tokens INTEGER NOT NULL,
  output_tokens INTEGER NOT NULL,
  cost REAL,
  model TEXT NOT NULL,
  data TEXT NOT NULL
);
CREATE INDEX steps_by_run ON steps (run_id, id);
CREATE TABLE attachments (
  id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL REFERENCES runs,
  step_id INTEGER,
  media_type TEXT NOT NULL,
  size INTEGER NOT NULL,
  data BLOB NOT NULL
);
CREATE INDEX attachments_by_run ON attachments (run_id, id);
CREATE TABLE replies (
  id INTEGER PRIMARY KEY,
  run_id INTEGER REFERENCES runs,
  agent_id INTEGER,
  node_id INTEGER,
  alert_id INTEGER,
  alert_channel_id INTEGER,
  closing BOOLEAN NOT NULL,
  delivery_id TEXT NOT NULL,
  state TEXT NOT NULL,
  round INTEGER NOT NULL,
  attempts INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  next_attempt_at INTEGER,
  sent_at INTEGER,
  posted INTEGER NOT NULL,
  target TEXT NOT NULL,
  reason TEXT NOT NULL
);
CREATE INDEX replies_by_run ON replies (run_id, id);
CREATE INDEX replies_by_state ON replies (state, id);
CREATE INDEX replies_by_alert ON replies (alert_id) WHERE alert_id IS NOT NULL;
CREATE TABLE event_groups (
  id INTEGER PRIMARY KEY,
  node_id INTEGER NOT NULL,
  agent_id INTEGER NOT NULL,
  key TEXT NOT NULL,
  size INTEGER NOT NULL,
  opened_at INTEGER NOT NULL,
  due_at INTEGER NOT NULL,
  "full" BOOLEAN NOT NULL,
  rate_key TEXT NOT NULL,
  thread TEXT NOT NULL,
  frame TEXT NOT NULL
);
CREATE UNIQUE INDEX event_groups_open ON event_groups (node_id, key) WHERE NOT "full";
CREATE INDEX event_groups_due ON event_groups (due_at, id);
CREATE TABLE members (
  group_id INTEGER NOT NULL REFERENCES event_groups,
  event_id INTEGER NOT NULL,
  position INTEGER NOT NULL,
  received_at INTEGER NOT NULL,
  claim_key TEXT NOT NULL,
  item TEXT NOT NULL,
  PRIMARY KEY (group_id, event_id)
);
CREATE TABLE rate_marks (
  node_id INTEGER NOT NULL,
  key TEXT NOT NULL,
  expires_at INTEGER NOT NULL,
  event_id INTEGER NOT NULL,
  PRIMARY KEY (node_id, key, expires_at, event_id)
) WITHOUT ROWID;
CREATE TABLE tallies (
  period TEXT NOT NULL,
  agent_id INTEGER NOT NULL,
  name TEXT NOT NULL,
  amount REAL NOT NULL,
  PRIMARY KEY (period, agent_id, name)
) WITHOUT ROWID;
CREATE TABLE alert_channels (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  url TEXT NOT NULL,
  secret TEXT NOT NULL,
  connector_id INTEGER REFERENCES connectors,
  channel TEXT NOT NULL,
  created_at INTEGER NOT NULL
);
CREATE TABLE alerts (
  id INTEGER PRIMARY KEY,
  key TEXT NOT NULL,
  kind TEXT NOT NULL,
  agent_id INTEGER,
  node_id INTEGER,
  connector_id INTEGER,
  opened_at INTEGER NOT NULL,
  sent_at INTEGER,
  keep_until INTEGER,
  closed_at INTEGER,
  text TEXT NOT NULL
);
CREATE UNIQUE INDEX alerts_open ON alerts (key) WHERE closed_at IS NULL;
CREATE INDEX alerts_by_key ON alerts (key, id);
CREATE TABLE audit_entries (
  id INTEGER PRIMARY KEY,
  created_at INTEGER NOT NULL,
  token_id INTEGER,
  token_name TEXT NOT NULL,
  operation TEXT NOT NULL,
  changed TEXT,
  arguments TEXT NOT NULL
);
CREATE TABLE spans (
  noun TEXT NOT NULL,
  hour INTEGER NOT NULL,
  low INTEGER NOT NULL,
  high INTEGER NOT NULL,
  PRIMARY KEY (noun, hour)
) WITHOUT ROWID;
CREATE INDEX runs_next ON runs (agent_id, id) WHERE status = 'QUEUED' AND NOT behind;
CREATE INDEX runs_behind ON runs (session_id, id) WHERE behind;
CREATE INDEX runs_by_source ON runs (agent_id, source, id) WHERE source <> 'AUTOMATION';
CREATE INDEX runs_unsuccessful ON runs (agent_id, status, id) WHERE completed_at IS NOT NULL AND status <> 'COMPLETED';
CREATE INDEX replies_by_agent ON replies (agent_id, id);
CREATE TABLE river_leader (
    elected_at timestamp NOT NULL,
    expires_at timestamp NOT NULL,
    leader_id text NOT NULL,
    name text PRIMARY KEY NOT NULL DEFAULT 'default' CHECK (name = 'default'),
    CONSTRAINT name_length CHECK (length(name) > 0 AND length(name) < 128),
    CONSTRAINT leader_id_length CHECK (length(leader_id) > 0 AND length(leader_id) < 128)
);
CREATE TABLE river_migration (
    line text NOT NULL,
    version integer NOT NULL,
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    CONSTRAINT line_length CHECK (length(line) > 0 AND length(line) < 128),
    CONSTRAINT version_gte_1 CHECK (version >= 1),
    PRIMARY KEY (line, version)
);
CREATE TABLE river_notification (
    id integer PRIMARY KEY AUTOINCREMENT,
    created_at timestamp NOT NULL DEFAULT (datetime('now', 'subsec')),
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (length(topic) > 0 AND length(topic) < 128)
);
CREATE INDEX river_notification_created_at_idx ON river_notification (created_at);
CREATE INDEX river_notification_topic_id_idx ON river_notification (topic, id);
CREATE TABLE river_queue (
    name text PRIMARY KEY NOT NULL,
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    metadata blob NOT NULL DEFAULT (jsonb('{}')),
    paused_at timestamp,
    updated_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE river_job (
    id integer PRIMARY KEY AUTOINCREMENT,
    args blob NOT NULL DEFAULT (jsonb('{}')),
    attempt integer NOT NULL DEFAULT 0,
    attempted_at timestamp,
    attempted_by blob, -- json
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    errors blob, -- json
    finalized_at timestamp,
    kind text NOT NULL,
    max_attempts integer NOT NULL DEFAULT 25,
    metadata blob NOT NULL DEFAULT (jsonb('{}')),
    priority integer NOT NULL DEFAULT 1,
    queue text NOT NULL DEFAULT 'default',
    state text NOT NULL DEFAULT 'available',
    scheduled_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    tags blob NOT NULL DEFAULT (jsonb('[]')),
    unique_key blob,
    unique_states integer,
    CONSTRAINT finalized_or_finalized_at_null CHECK (
        (finalized_at IS NULL AND state NOT IN ('cancelled', 'completed', 'discarded')) OR
        (finalized_at IS NOT NULL AND state IN ('cancelled', 'completed', 'discarded'))
    ),
    CONSTRAINT priority_in_range CHECK (priority >= 1 AND priority <= 4),
    CONSTRAINT queue_length CHECK (length(queue) > 0 AND length(queue) < 128),
    CONSTRAINT kind_length CHECK (length(kind) > 0 AND length(kind) < 128),
    CONSTRAINT state_valid CHECK (state IN ('available', 'cancelled', 'completed', 'discarded', 'pending', 'retryable', 'running', 'scheduled'))
);
CREATE INDEX river_job_kind ON river_job (kind);
CREATE INDEX river_job_state_and_finalized_at_index ON river_job (state, finalized_at) WHERE finalized_at IS NOT NULL;
CREATE INDEX river_job_prioritized_fetching_index ON river_job (state, queue, priority, scheduled_at, id);
CREATE UNIQUE INDEX river_job_unique_idx ON river_job (unique_key)
    WHERE unique_key IS NOT NULL
        AND unique_states IS NOT NULL
        AND CASE state
            WHEN 'available' THEN unique_states & (1 << 0)
            WHEN 'cancelled' THEN unique_states & (1 << 1)
            WHEN 'completed' THEN unique_states & (1 << 2)
            WHEN 'discarded' THEN unique_states & (1 << 3)
            WHEN 'pending'   THEN unique_states & (1 << 4)
            WHEN 'retryable' THEN unique_states & (1 << 5)
            WHEN 'running'   THEN unique_states & (1 << 6)
            WHEN 'scheduled' THEN unique_states & (1 << 7)
            ELSE 0
        END >= 1;
INSERT INTO goose_db_version VALUES (1, 0, 1, '2027-01-04 16:45:53');
INSERT INTO goose_db_version VALUES (2, 1, 1, '2027-01-04 16:45:53');
INSERT INTO goose_db_version VALUES (3, 2, 1, '2027-01-04 16:45:53');
INSERT INTO meta VALUES (1, 19, '{"agents":1,"audit_entries":15,"connectors":1,"events":3,"jobs":1,"providers":1,"revisions":2,"runs":2,"sessions":2,"skills":1,"steps":6,"tokens":1,"tool_servers":1,"triggers":2}', 'b2939bb797be9a73a62e00e4cf5b03cdcc5a5e9d02785b611561f63e8544278a');
INSERT INTO settings VALUES (1, 0, 0, 0, 0.0, 0.0);
INSERT INTO tokens VALUES (1, 'Dashboard', 'READER', '691ead483ea615949da5e5aaa9b6ec082e3dd0ea95ae937837f404ae00d965cc', NULL, 1894003200000000);
INSERT INTO sign_ins VALUES ('56cfd862339ff930307c051b27a9f47203897fd0b593d2f9d3d2e100d481b013', '4a70a9dd108b9baf197fda3dc58e1cc8e75cfb10', 1, 1894004100000000);
INSERT INTO providers VALUES (1, 'Local', 'OPENAI', 'http://127.0.0.1:35765/v1', 'ZDGb/+sltB8/rsEyg5GlXNBRzQHu5+jVFXhmJCXLGqs1m7XYI1/slgt8/f4/UCXhnNiwLMRoYz8=', 'small', 1, 1894003200000000);
INSERT INTO agents VALUES (1, 'PERSONAL', 'ACTIVE', '', NULL, '', 4, 1, 8192, 1800, 2000000, 0, 0.0, 0.0, 25, 120, 64, 1, '', '', '', NULL, '["memory/delete"]', '[1]', 6, 1894003200000000, 1894003200000000, 'Doctor', '', '', '', '', '', 'Find the cause.', '', '[{"name":"why","description":"","prompt":"Explain {args}"}]');
INSERT INTO prices VALUES ('small', 2.0, 8.0);
INSERT INTO skills VALUES (1, 1894003200000000, 'Logs', '', 'Read the end first.');
INSERT INTO tool_servers VALUES (1, 'files', 'http://127.0.0.1:9/mcp', '', 'owsnhhMXN0ZPaZ0tjRwV4J3bdxxnqowSHZLuBR3xIzY+tkyKKLLWSw==', 1894003200000000);
INSERT INTO notes VALUES (1, 'last', 1894003200000000, 'zażółć 🚀');
INSERT INTO connectors VALUES (1, 'Door', 'WEBHOOK', 'TOKEN', 'b3PRdJJJdPwLCrNe0s89zyDp0ZspovrFgyEDRAVV9KTFPzxwIQZmj0GPCgq2ki8GdoWaRGkyBzHH', '', NULL, '', NULL, 1024, 79, '', '', '', '', '', '', 1894003200000000);
INSERT INTO jobs VALUES (1, 1, 1, 0, 1894003200000000, 1894003200000000, 'Report', 'Be brief.');
INSERT INTO triggers VALUES (1, 1, 1, '', 'schedule-ref', NULL, 0, 1894024800000000, 1, 0, NULL, 0, NULL, NULL, '', '', 'http://127.0.0.1:9/reply', '4JYZmSZ1A/YWmDUEGs1KnfCQ4A69/V08v/pf1/JqQNrUTPKGO3e3ZsyobIxnssTxFR26dikOs3HLFjehWKwJg+WxVKwpAmONC4iVSjPn', NULL, '', 1894003200000000, '{"cron":"0 9 * * MON","timezone":"America/New_York"}');
INSERT INTO triggers VALUES (2, 1, NULL, '', 'webhook-ref', 1, 0, NULL, 2, 0, NULL, 0, NULL, NULL, '', '', '', '', NULL, '', 1894003200000000, '{"connector_id":"1","filter":"status = failed","path":"/jobs","prompt":"Look at {body}"}');
INSERT INTO revisions VALUES (1, 'schedule-ref', '{"cron":"0 9 * * MON","timezone":"America/New_York"}');
INSERT INTO revisions VALUES (2, 'webhook-ref', '{"connector_id":"1","filter":"status = failed","path":"/jobs","prompt":"Look at {body}"}');
INSERT INTO events VALUES (1, 'AUTOMATION', 1, 1894003200000000, 41, 1, NULL, 'POST', '/jobs', 'first', '', '', '', '{"accept-encoding":"gzip","content-length":"41","content-type":"application/json","idempotency-key":"first","user-agent":"Go-http-client/1.1"}');
INSERT INTO events VALUES (2, 'AUTOMATION', 1, 1894003200000000, 19, 1, NULL, 'POST', '/jobs', 'second', '', '', '', '{"accept-encoding":"gzip","content-length":"19","content-type":"application/json","idempotency-key":"second","user-agent":"Go-http-client/1.1"}');
INSERT INTO events VALUES (3, 'AUTOMATION', 1, 1894003200000000, 19, 1, NULL, 'POST', '/jobs', '', '', '', '', '{"accept-encoding":"gzip","content-length":"19","content-type":"application/json","user-agent":"Go-http-client/1.1"}');
INSERT INTO bodies VALUES (1, 1, 1, 41, 1, 8, '');
INSERT INTO bodies VALUES (2, 1, 1, 19, 2, 8, '');
INSERT INTO bodies VALUES (3, 1, 0, 19, NULL, 0, '{"status":"passed"}');
INSERT INTO decisions VALUES (1, 0, 'STARTED', 1, 2, 2, 1, 1, 'the event matched the trigger');
INSERT INTO decisions VALUES (2, 0, 'HELD', 1, 2, 2, 2, 2, 'agent 1 (Doctor) has used its 1 runs an hour (runs_per_hour); let this one go with release_runs, or end it with drop_runs');
INSERT INTO decisions VALUES (3, 0, 'FILTERED', 1, 2, 2, NULL, NULL, 'the rule `status = failed` does not hold: status is "passed"');
INSERT INTO claims VALUES (2, 'first', 1, 1894003200000000);
INSERT INTO claims VALUES (2, 'second', 2, 1894003200000000);
INSERT INTO admissions VALUES (1, 1894003200, 1);
INSERT INTO sessions VALUES (1, 1, 'AUTOMATION', 2, NULL, 1, NULL, 1894003200000000, 'Look at {"status":"failed","id":9007199254740993}');
INSERT INTO sessions VALUES (2, 1, 'AUTOMATION', 2, NULL, 2, NULL, 1894003200000000, 'Look at {"status":"failed"}');
INSERT INTO runs VALUES (1, 1, 1, 2, 1, 'AUTOMATION', 'COMPLETED', 5, '', NULL, '', 0, 0.0, 0, 1894003200000000, 1894003200000000, 1894003200000000, 2, 877, 19, 1, 0.0019060000000000001, 'small', 'success', 'Look at {"status":"failed","id":9007199254740993}', '', '', 'The cache is cold.', 0);
INSERT INTO runs VALUES (2, 2, 1, 2, 2, 'AUTOMATION', 'HELD', 0, '', NULL, 'hourly', 0, 0.0, 0, 1894003200000000, NULL, NULL, 0, 0, 0, 0, NULL, '', '', 'Look at {"status":"failed"}', 'agent 1 (Doctor) has used its 1 runs an hour (runs_per_hour); let this one go with release_runs, or end it with drop_runs', '', '', 0);
INSERT INTO steps VALUES (1, 1, 1, 'RUN_STARTED', 1894003200000000, 0, 0, NULL, '', '{}');
INSERT INTO steps VALUES (2, 1, 1, 'STEP_COMPLETED', 1894003200000000, 411, 14, 0.000934, 'small', '{"tool_calls":[{"id":"c1","name":"memory__write","arguments":"{\"key\":\"last\",\"value\":\"zażółć 🚀\"}"}]}');
INSERT INTO steps VALUES (3, 1, 1, 'TOOL_CALLED', 1894003200000000, 0, 0, NULL, '', '{"call_id":"c1","tool":"memory/write","arguments":"{\"key\":\"last\",\"value\":\"zażółć 🚀\"}"}');
INSERT INTO steps VALUES (4, 1, 1, 'TOOL_COMPLETED', 1894003200000000, 0, 0, NULL, '', '{"text":"Done.","call_id":"c1","tool":"memory/write"}');
INSERT INTO steps VALUES (5, 1, 1, 'STEP_COMPLETED', 1894003200000000, 466, 5, 0.000972, 'small', '{"text":"The cache is cold."}');
INSERT INTO steps VALUES (6, 1, 1, 'RUN_COMPLETED', 1894003200000000, 0, 0, NULL, '', '{}');
INSERT INTO tallies VALUES ('2030-01', 0, 'cost', 0.0019060000000000001);
INSERT INTO tallies VALUES ('2030-01', 0, 'tokens', 896.0);
INSERT INTO tallies VALUES ('2030-01', 1, 'cost', 0.0019060000000000001);
INSERT INTO tallies VALUES ('2030-01', 1, 'tokens', 896.0);
INSERT INTO tallies VALUES ('2030-01-07', 0, 'cost', 0.0019060000000000001);
INSERT INTO tallies VALUES ('2030-01-07', 0, 'tokens', 896.0);
INSERT INTO tallies VALUES ('2030-01-07', 1, 'cost', 0.0019060000000000001);
INSERT INTO tallies VALUES ('2030-01-07', 1, 'tokens', 896.0);
INSERT INTO tallies VALUES ('2030-01-07T08', 1, 'cost', 0.0019060000000000001);
INSERT INTO tallies VALUES ('2030-01-07T08', 1, 'events FILTERED', 1.0);
INSERT INTO tallies VALUES ('2030-01-07T08', 1, 'events HELD', 1.0);
INSERT INTO tallies VALUES ('2030-01-07T08', 1, 'events STARTED', 1.0);
INSERT INTO tallies VALUES ('2030-01-07T08', 1, 'input tokens', 877.0);
INSERT INTO tallies VALUES ('2030-01-07T08', 1, 'output tokens', 19.0);
INSERT INTO tallies VALUES ('2030-01-07T08', 1, 'runs COMPLETED', 1.0);
INSERT INTO audit_entries VALUES (1, 1894003200000000, NULL, 'ROUSE_ADMIN_TOKEN', 'create_provider', '["created provider 1"]', '{"input":{"api_key":"[redacted]","base_url":"http://127.0.0.1:35765/v1","kind":"OPENAI","make_default":true,"model":"small","name":"Local"}}');
INSERT INTO audit_entries VALUES (2, 1894003200000000, NULL, 'ROUSE_ADMIN_TOKEN', 'create_blank_agent', '["created agent 1"]', '{"input":{"name":"Doctor"}}');
INSERT INTO audit_entries VALUES (3, 1894003200000000, NULL, 'ROUSE_ADMIN_TOKEN', 'configure_agent', '["changed agent 1"]', '{"id":"1","input":{"memory":true,"runs_per_hour":1}}');
INSERT INTO audit_entries VALUES (4, 1894003200000000, NULL, 'ROUSE_ADMIN_TOKEN', 'activate_agent', '["changed agent 1"]', '{"id":"1"}');
INSERT INTO audit_entries VALUES (5, 1894003200000000, NULL, 'ROUSE_ADMIN_TOKEN', 'create_connector', '["created connector 1"]', '{"input":{"kind":"WEBHOOK","name":"Door","secret":"[redacted]"}}');
INSERT INTO audit_entries VALUES (6, 1894003200000000, NULL, 'ROUSE_ADMIN_TOKEN', 'set_model_price', NULL, '{"input_per_million":2,"model":"small","output_per_million":8}');
INSERT INTO audit_entries VALUES (7, 1894003200000000, NULL, 'ROUSE_ADMIN_TOKEN', 'create_tool_server', '["created tool server 1"]', '{"input":{"name":"files","token":"[redacted]","url":"http://127.0.0.1:9/mcp"}}');
INSERT INTO audit_entries VALUES (8, 1894003200000000, NULL, 'ROUSE_ADMIN_TOKEN', 'create_agent_skill', '["created skill 1"]', '{"content":"Read the end first.","name":"Logs"}');
INSERT INTO audit_entries VALUES (9, 1894003200000000, NULL, 'ROUSE_ADMIN_TOKEN', 'add_skill_to_agent', '["changed agent 1"]', '{"agent_id":1,"skill_id":1}');
INSERT INTO audit_entries VALUES (10, 1894003200000000, NULL, 'ROUSE_ADMIN_TOKEN', 'set_agent_command', '["changed agent 1"]', '{"agent_id":1,"name":"why","prompt":"Explain {args}"}');
INSERT INTO audit_entries VALUES (11, 1894003200000000, NULL, 'ROUSE_ADMIN_TOKEN', 'update_agent', '["changed agent 1"]', '{"id":1,"input":{"plan":"Find the cause.","policies":[{"enabled":true,"policy_type":"requires_approval","target_id":"memory/delete"}]}}');
INSERT INTO audit_entries VALUES (12, 1894003200000000, NULL, 'ROUSE_ADMIN_TOKEN', 'create_token', '["created token 1"]', '{"name":"Dashboard","role":"READER"}');
INSERT INTO audit_entries VALUES (13, 1894003200000000, NULL, 'ROUSE_ADMIN_TOKEN', 'upsert_job_on_agent', '["created job 1","created trigger 1","changed job 1"]', '{"agent_id":1,"instructions":"Be brief.","name":"Report","triggers":[{"block_reference_id":"schedule-ref","field_values":{"cron":"0 9 * * MON","timezone":"America/New_York"}}]}');
INSERT INTO audit_entries VALUES (14, 1894003200000000, NULL, 'ROUSE_ADMIN_TOKEN', 'set_trigger_reply', '["changed trigger 1"]', '{"node_id":1,"url":"http://127.0.0.1:9/reply"}');
INSERT INTO audit_entries VALUES (15, 1894003200000000, NULL, 'ROUSE_ADMIN_TOKEN', 'create_route', '["created trigger 2"]', '{"input":{"agent_id":"1","connector_id":"1","filter":"status = failed","path":"/jobs","prompt":"Look at {body}"}}');
INSERT INTO spans VALUES ('events', 526112, 0, 256);
INSERT INTO spans VALUES ('runs', 526112, 0, 256);
INSERT INTO river_migration VALUES ('main', 1, '2027-01-04 16:45:53');
INSERT INTO river_migration VALUES ('main', 2, '2027-01-04 16:45:53');
INSERT INTO river_migration VALUES ('main', 3, '2027-01-04 16:45:53');
INSERT INTO river_migration VALUES ('main', 4, '2027-01-04 16:45:53');
INSERT INTO river_migration VALUES ('main', 5, '2027-01-04 16:45:53');
INSERT INTO river_migration VALUES ('main', 6, '2027-01-04 16:45:53');
INSERT INTO river_migration VALUES ('main', 7, '2027-01-04 16:45:53');
INSERT INTO river_migration VALUES ('main', 8, '2027-01-04 16:45:53');
INSERT INTO river_queue VALUES ('default', '2027-01-04 16:45:53.359', X'0C', NULL, '2027-01-04 16:45:53.359');
