-- The extension, and the sample warehouse in the schema public.
CREATE EXTENSION skewprune;
\i examples/warehouse.sql
SET search_path = public, skewprune;
