-- Written for SQLite; migrate.go respells the few words that PostgreSQL needs otherwise.
-- Times are microseconds since 1970. Long text comes last in a row, so scans need not read it.

CREATE TABLE meta (
  id INTEGER PRIMARY KEY,
  config_version INTEGER NOT NULL,
  last_ids TEXT NOT NULL,
  key_check TEXT NOT NULL
);
INSERT INTO meta VALUES (1, 1, '{}', '');

CREATE TABLE settings (
  id INTEGER PRIMARY KEY,
  paused BOOLEAN NOT NULL,
  tokens_per_day INTEGER NOT NULL,
  tokens_per_month INTEGER NOT NULL,
  cost_per_day REAL NOT NULL,
  cost_per_month REAL NOT NULL
);
INSERT INTO settings VALUES (1, FALSE, 0, 0, 0, 0);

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

-- A row here is the one right to open a session for a delivery or a tick.
CREATE TABLE claims (
  node_id INTEGER NOT NULL,
  key TEXT NOT NULL,
  event_id INTEGER NOT NULL,
  claimed_at INTEGER NOT NULL,
  PRIMARY KEY (node_id, key)
) WITHOUT ROWID;

-- The session that a trigger's events with one key continue.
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

-- Runs that count toward an agent's hourly limit, by the second in which they were admitted.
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
);
CREATE INDEX runs_by_agent ON runs (agent_id, id);
CREATE INDEX runs_by_session ON runs (session_id, id);
CREATE INDEX runs_open ON runs (status, agent_id, id) WHERE completed_at IS NULL;
CREATE INDEX runs_unsuccessful ON runs (agent_id, id) WHERE completed_at IS NOT NULL AND status <> 'COMPLETED';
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

-- An image with no step came with its run's prompt.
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

-- Sums by hour for the figures, and by day and month for budgets.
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
