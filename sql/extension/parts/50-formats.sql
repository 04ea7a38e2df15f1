--
-- Listings and directories
--

CREATE FUNCTION read_listing(listing text, format text DEFAULT 'auto', base text DEFAULT NULL)
    RETURNS TABLE (path text, is_directory boolean, size bigint, modified timestamp)
    AS 'MODULE_PATHNAME', 'skewprune_read_listing'
    LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 10 SUPPORT lazy_support;
COMMENT ON FUNCTION read_listing IS 'the files in a listing of HDFS, S3, GCS or a local disk';

