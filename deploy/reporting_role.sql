-- A role that can read the report views, and nothing else. Run this as the owner of the database,
-- after kgbrief's first start and again after an upgrade. Then give each reader a login:
--
--     CREATE ROLE analyst LOGIN IN ROLE kgbrief_reporting;
--     \password analyst
DO $$
DECLARE
    view_name text;
BEGIN
    IF to_regclass('report_entities') IS NULL THEN
        RAISE EXCEPTION 'this database has no kgbrief views yet; start kgbrief on it first';
    END IF;
    IF to_regrole('kgbrief_reporting') IS NULL THEN
        CREATE ROLE kgbrief_reporting NOLOGIN;
    END IF;
    EXECUTE format('GRANT CONNECT ON DATABASE %I TO kgbrief_reporting', current_database());
    EXECUTE format('GRANT USAGE ON SCHEMA %I TO kgbrief_reporting', current_schema());
    FOR view_name IN SELECT viewname FROM pg_views WHERE schemaname = current_schema() AND viewname ~ '^report_' LOOP
        EXECUTE format('GRANT SELECT ON %I TO kgbrief_reporting', view_name);
    END LOOP;
END
$$;
