-- Run once by psql 15 or later, as an administrator. The PostgreSQL image does so on its first start.
\getenv store_password STORE_PASSWORD
\getenv reader_password READER_PASSWORD

-- Workers own the store, and nothing else on the server.
CREATE ROLE qarwatch LOGIN PASSWORD :'store_password';
CREATE DATABASE qarwatch OWNER qarwatch;

-- Grafana runs whatever SQL it is given. The store grants this role SELECT on its views as it makes them.
CREATE ROLE qarwatch_reader LOGIN PASSWORD :'reader_password' CONNECTION LIMIT 20;
ALTER ROLE qarwatch_reader SET default_transaction_read_only = on;
ALTER ROLE qarwatch_reader SET statement_timeout = '30s';
ALTER ROLE qarwatch_reader SET timezone = 'UTC';
-- The planner guesses 100 rows for each JSON document, and would then compile queries that take milliseconds.
ALTER ROLE qarwatch_reader SET jit = off;

REVOKE ALL ON DATABASE qarwatch, postgres, template1 FROM PUBLIC;
GRANT CONNECT ON DATABASE qarwatch TO qarwatch_reader;
