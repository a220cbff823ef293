-- The ids that the events received in an hour lie between, and those of the runs made or started in it.
CREATE TABLE spans (
  noun TEXT NOT NULL,
  hour INTEGER NOT NULL,
  low INTEGER NOT NULL,
  high INTEGER NOT NULL,
  PRIMARY KEY (noun, hour)
) WITHOUT ROWID;
INSERT INTO spans SELECT 'events', received_at / 3600000000, min(id), max(id) FROM events GROUP BY 2;
INSERT INTO spans SELECT 'runs', coalesce(started_at, created_at) / 3600000000, min(id), max(id) FROM runs GROUP BY 2;

ALTER TABLE runs ADD COLUMN behind BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX runs_next ON runs (agent_id, id) WHERE status = 'QUEUED' AND NOT behind;
CREATE INDEX runs_behind ON runs (session_id, id) WHERE behind;
CREATE INDEX runs_by_source ON runs (agent_id, source, id) WHERE source <> 'AUTOMATION';
DROP INDEX runs_unsuccessful;
CREATE INDEX runs_unsuccessful ON runs (agent_id, status, id) WHERE completed_at IS NOT NULL AND status <> 'COMPLETED';
CREATE INDEX replies_by_agent ON replies (agent_id, id);
