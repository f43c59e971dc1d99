-- A log as the first release wrote it. It never changes.
BEGIN TRANSACTION;
CREATE TABLE audio (
    call TEXT NOT NULL, number INTEGER NOT NULL, wav BLOB NOT NULL, PRIMARY KEY (call, number)
);
INSERT INTO "audio" VALUES('20260308-154311-be1515',1,X'52494646');
CREATE TABLE calls (
    id TEXT PRIMARY KEY, server TEXT NOT NULL, sip_call_id TEXT NOT NULL,
    caller TEXT NOT NULL, callee TEXT NOT NULL, dialog TEXT NOT NULL,
    started_at REAL NOT NULL, ended_at REAL, outcome TEXT NOT NULL, detail TEXT, state TEXT
) WITHOUT ROWID;
INSERT INTO "calls" VALUES('20260308-154311-be1515','93c7cf3ae045','sip100','100','line','bank.yaml',1.77298459151769542694e+09,1.7729846565176954269e+09,'completed',NULL,'reason');
CREATE TABLE daily_replies (day, dialog, reply_ms, count INTEGER NOT NULL, PRIMARY KEY (day, dialog, reply_ms)) WITHOUT ROWID;
INSERT INTO "daily_replies" VALUES(20520,'bank.yaml',300,1);
CREATE TABLE daily_steps (day, dialog, state, from_dialog, from_state, count INTEGER NOT NULL, PRIMARY KEY (day, dialog, state, from_dialog, from_state)) WITHOUT ROWID;
INSERT INTO "daily_steps" VALUES(20520,'bank.yaml','reason','','',1);
CREATE TABLE daily_turns (day, dialog, state, action, status, count INTEGER NOT NULL, PRIMARY KEY (day, dialog, state, action, status)) WITHOUT ROWID;
INSERT INTO "daily_turns" VALUES(20520,'bank.yaml','reason','listen','match',1);
INSERT INTO "daily_turns" VALUES(20520,'bank.yaml','reason','listen','open',0);
CREATE TABLE hourly_calls (hour, dialog, outcome, count INTEGER NOT NULL, PRIMARY KEY (hour, dialog, outcome)) WITHOUT ROWID;
INSERT INTO "hourly_calls" VALUES(492495,'bank.yaml','completed',1);
INSERT INTO "hourly_calls" VALUES(492495,'bank.yaml','live',0);
CREATE TABLE steps (
    call TEXT NOT NULL, number INTEGER NOT NULL, at REAL NOT NULL,
    dialog TEXT NOT NULL, state TEXT NOT NULL, from_dialog TEXT NOT NULL, from_state TEXT NOT NULL,
    PRIMARY KEY (call, number)
) WITHOUT ROWID;
INSERT INTO "steps" VALUES('20260308-154311-be1515',1,1.77298459151769542694e+09,'bank.yaml','reason','','');
CREATE TABLE turns (
    call TEXT NOT NULL, number INTEGER NOT NULL, at REAL NOT NULL,
    dialog TEXT NOT NULL, state TEXT NOT NULL, action TEXT NOT NULL, prompt TEXT NOT NULL,
    status TEXT NOT NULL, detail TEXT, grammar TEXT, input TEXT, text TEXT, value TEXT NOT NULL,
    confidence REAL, nbest TEXT NOT NULL, masked INTEGER NOT NULL, barged_in INTEGER NOT NULL,
    duration_ms INTEGER, speech_ms INTEGER, recognition_ms INTEGER, reply_ms INTEGER,
    PRIMARY KEY (call, number)
);
INSERT INTO "turns" VALUES('20260308-154311-be1515',1,1.77298459151769542694e+09,'bank.yaml','reason','listen','How can I help?','match',NULL,NULL,'speech','my card','{"to": "fraud"}',0.9,'[{"value": {"to": "fraud"}, "text": "my card", "confidence": 0.9}]',0,0,NULL,NULL,NULL,310);
CREATE INDEX calls_by_outcome ON calls (outcome, id);
CREATE INDEX calls_by_caller ON calls (caller, id);
CREATE INDEX turns_by_state ON turns (dialog, state, at);
CREATE INDEX turns_words ON turns (call, text) WHERE text IS NOT NULL;
CREATE INDEX turns_to_review ON turns (at)
    WHERE input = 'speech' AND NOT masked AND (status = 'nomatch' OR confidence < 0.8);
CREATE TRIGGER hourly_calls_insert AFTER INSERT ON calls BEGIN INSERT INTO hourly_calls SELECT CAST(new.started_at / 3600 AS INTEGER), new.dialog, new.outcome, 1 WHERE 1
        ON CONFLICT DO UPDATE SET count = count + excluded.count; END;
CREATE TRIGGER hourly_calls_delete AFTER DELETE ON calls BEGIN INSERT INTO hourly_calls SELECT CAST(old.started_at / 3600 AS INTEGER), old.dialog, old.outcome, -1 WHERE 1
        ON CONFLICT DO UPDATE SET count = count + excluded.count; END;
CREATE TRIGGER hourly_calls_update AFTER UPDATE ON calls BEGIN INSERT INTO hourly_calls SELECT CAST(old.started_at / 3600 AS INTEGER), old.dialog, old.outcome, -1 WHERE 1
        ON CONFLICT DO UPDATE SET count = count + excluded.count; INSERT INTO hourly_calls SELECT CAST(new.started_at / 3600 AS INTEGER), new.dialog, new.outcome, 1 WHERE 1
        ON CONFLICT DO UPDATE SET count = count + excluded.count; END;
CREATE TRIGGER daily_steps_insert AFTER INSERT ON steps BEGIN INSERT INTO daily_steps SELECT CAST(new.at / 86400 AS INTEGER), new.dialog, new.state, new.from_dialog, new.from_state, 1 WHERE 1
        ON CONFLICT DO UPDATE SET count = count + excluded.count; END;
CREATE TRIGGER daily_steps_delete AFTER DELETE ON steps BEGIN INSERT INTO daily_steps SELECT CAST(old.at / 86400 AS INTEGER), old.dialog, old.state, old.from_dialog, old.from_state, -1 WHERE 1
        ON CONFLICT DO UPDATE SET count = count + excluded.count; END;
CREATE TRIGGER daily_steps_update AFTER UPDATE ON steps BEGIN INSERT INTO daily_steps SELECT CAST(old.at / 86400 AS INTEGER), old.dialog, old.state, old.from_dialog, old.from_state, -1 WHERE 1
        ON CONFLICT DO UPDATE SET count = count + excluded.count; INSERT INTO daily_steps SELECT CAST(new.at / 86400 AS INTEGER), new.dialog, new.state, new.from_dialog, new.from_state, 1 WHERE 1
        ON CONFLICT DO UPDATE SET count = count + excluded.count; END;
CREATE TRIGGER daily_turns_insert AFTER INSERT ON turns BEGIN INSERT INTO daily_turns SELECT CAST(new.at / 86400 AS INTEGER), new.dialog, new.state, new.action, new.status, 1 WHERE 1
        ON CONFLICT DO UPDATE SET count = count + excluded.count; END;
CREATE TRIGGER daily_turns_delete AFTER DELETE ON turns BEGIN INSERT INTO daily_turns SELECT CAST(old.at / 86400 AS INTEGER), old.dialog, old.state, old.action, old.status, -1 WHERE 1
        ON CONFLICT DO UPDATE SET count = count + excluded.count; END;
CREATE TRIGGER daily_turns_update AFTER UPDATE ON turns BEGIN INSERT INTO daily_turns SELECT CAST(old.at / 86400 AS INTEGER), old.dialog, old.state, old.action, old.status, -1 WHERE 1
        ON CONFLICT DO UPDATE SET count = count + excluded.count; INSERT INTO daily_turns SELECT CAST(new.at / 86400 AS INTEGER), new.dialog, new.state, new.action, new.status, 1 WHERE 1
        ON CONFLICT DO UPDATE SET count = count + excluded.count; END;
CREATE TRIGGER daily_replies_insert AFTER INSERT ON turns BEGIN INSERT INTO daily_replies SELECT CAST(new.at / 86400 AS INTEGER), new.dialog, min(new.reply_ms / 20 * 20, 10000), 1 WHERE new.reply_ms IS NOT NULL
        ON CONFLICT DO UPDATE SET count = count + excluded.count; END;
CREATE TRIGGER daily_replies_delete AFTER DELETE ON turns BEGIN INSERT INTO daily_replies SELECT CAST(old.at / 86400 AS INTEGER), old.dialog, min(old.reply_ms / 20 * 20, 10000), -1 WHERE old.reply_ms IS NOT NULL
        ON CONFLICT DO UPDATE SET count = count + excluded.count; END;
CREATE TRIGGER daily_replies_update AFTER UPDATE ON turns BEGIN INSERT INTO daily_replies SELECT CAST(old.at / 86400 AS INTEGER), old.dialog, min(old.reply_ms / 20 * 20, 10000), -1 WHERE old.reply_ms IS NOT NULL
        ON CONFLICT DO UPDATE SET count = count + excluded.count; INSERT INTO daily_replies SELECT CAST(new.at / 86400 AS INTEGER), new.dialog, min(new.reply_ms / 20 * 20, 10000), 1 WHERE new.reply_ms IS NOT NULL
        ON CONFLICT DO UPDATE SET count = count + excluded.count; END;
COMMIT;
PRAGMA user_version = 1;
