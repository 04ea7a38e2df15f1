/*
 * remote_postgres.c
 *	  The back end for PostgreSQL on another server, through libpq.
 *
 * The statements are those of pg_dialect.c.  Each goes in one round trip together with
 * those that were deferred before it.  We leave nothing in the remote session, neither
 * a setting nor a prepared statement, so a pool may lend it to others between
 * transactions.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "libpq-fe.h"
#include "storage/latch.h"
#include "storage/proc.h"
#include "utils/rls.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "base/chars.h"
#include "metastore/pg_dialect.h"
#include "metastore/remote.h"

/* Naming no file would make libpq look in this server's home directory. */
#define NO_FILE "/dev/null/none"

/* Whoever can create objects in Hive's schema must not get to run code as us. */
#define SAFE_PATH "pg_catalog, pg_temp"

extern char **environ;

typedef struct Handle
{
	PGconn *conn;
	PGresult *result; /* the last one, kept here so that an error does not leak it */
	char *line;		  /* likewise, of a COPY */
} Handle;

typedef struct PostgresMetastore
{
	RemoteMetastore base;

	/* The range of the large objects' OIDs.  Both are NULL_NUMBER if there are none. */
	int64 first_object;
	int64 last_object;
} PostgresMetastore;

/*
 * The driver
 */

static bool
fail_as_lost(Connection *connection)
{
	return remote_fail(connection, ERRCODE_CONNECTION_FAILURE,
					   PQerrorMessage(((Handle *) connection->handle)->conn), NULL);
}

/* The URL must say it all, so libpq may not see PGSERVICE, PGSSLMODE and the like. */
static PGconn *
start_connecting(const RemoteMetastore *metastore, const UrlHost *host)
{
	static const char *const modes[] = {"disable", "prefer", "require", "verify-ca",
										"verify-full"};
	const Url *url = metastore->url;
	bool needs_primary =
		list_length(url->hosts) > 1 &&
		(metastore->is_writable || chars_equal(url->server_type, "primary") ||
		 chars_equal(url->server_type, "master"));
	const char *options[][2] = {
		{"host", host->name},
		{"port", psprintf("%d", host->port)},
		{"dbname", url->database},
		{"user", url->user},
		{"password", url->password},
		{"passfile", metastore->needs_password ? NO_FILE : NULL},
		{"sslmode", modes[url->tls]},
		{"sslrootcert", url->root_certificate},
		{"sslcert", metastore->needs_password ? NO_FILE : url->certificate},
		{"sslkey", url->key},
		{"gssencmode", "disable"},
		{"options", url->server_options},
		{"target_session_attrs", needs_primary ? "primary" : "any"},
		{"client_encoding", GetDatabaseEncoding() == PG_LATIN1 ? "LATIN1" : "UTF8"},
		{"application_name", "skewprune"}};
	const char *keywords[lengthof(options) + 1] = {NULL};
	const char *values[lengthof(options) + 1] = {NULL};
	char **environment = environ;
	char *no_variables[] = {NULL};
	PGconn *conn;

	for (size_t i = 0; i < lengthof(options); i++)
	{
		keywords[i] = options[i][0];
		values[i] = options[i][1];
	}
	environ = no_variables;
	conn = PQconnectStartParams(keywords, values, false);
	environ = environment;
	return conn;
}

static void
ignore_notice(void *unused, const char *message)
{
}

static bool
connect_to_host(Connection *connection, const RemoteMetastore *metastore,
				const UrlHost *host)
{
	Handle *handle = MemoryContextAllocZero(connection->context, sizeof(Handle));
	PostgresPollingStatusType status = PGRES_POLLING_WRITING;
	PGconn *conn;

	connection->handle = handle;
	conn = handle->conn = start_connecting(metastore, host);
	PQsetNoticeProcessor(conn, ignore_notice, NULL);
	while (PQstatus(conn) != CONNECTION_BAD && status != PGRES_POLLING_OK)
	{
		if (!remote_wait(connection, PQsocket(conn),
						 status == PGRES_POLLING_READING ? WL_SOCKET_READABLE
														 : WL_SOCKET_WRITEABLE))
			return false;
		status = PQconnectPoll(conn);
	}
	if (PQsetnonblocking(conn, true) != 0)
		return fail_as_lost(connection);
	if (metastore->needs_password && !PQconnectionUsedPassword(conn))
		return remote_fail(
			connection, ERRCODE_S_R_E_PROHIBITED_SQL_STATEMENT_ATTEMPTED,
			"The server asked for no password, so only a superuser may connect to it.",
			NULL);
	return true;
}

static void
begin(Connection *connection, const RemoteMetastore *metastore)
{
	remote_post(connection, connection->is_writing
								? "BEGIN ISOLATION LEVEL READ COMMITTED"
								: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
}

static char *
argument_text(Argument argument)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(argument.type, &output, &is_varlena);
	return OidOutputFunctionCall(output, argument.value);
}

static bool
send_pipeline(PGconn *conn, List *requests)
{
	bool is_sent = PQenterPipelineMode(conn);

	foreach_ptr(const Request, request, requests)
	{
		Oid *types = NULL;
		const char **values = NULL;
		int ntypes = 0;
		int nvalues = 0;

		for (const Argument *next = request->arguments; next && OidIsValid(next->type);
			 next++)
		{
			*array_push(types, ntypes) = next->type;
			*array_push(values, nvalues) = argument_text(*next);
		}
		is_sent = is_sent && PQsendQueryParams(conn, request->sql, nvalues, types,
											   values, NULL, NULL, 0);
	}
	return is_sent && PQpipelineSync(conn);
}

/*
 * libpq makes a whole PGresult for each single row, which takes longer than the server
 * takes to find it.  So streamed rows come by COPY.  That can have no arguments and be
 * in no pipeline, so this joins the requests into one text.  NULL if it cannot, or if
 * none is streamed.
 */
static char *
join_for_copy(List *requests)
{
	StringInfo text = makeStringInfo();
	bool copies = false;

	foreach_ptr(const Request, request, requests)
	{
		if (request->arguments != NULL && OidIsValid(request->arguments->type))
			return NULL;
		copies |= request->streamed_numbers != 0;
		appendStringInfo(
			text, request->streamed_numbers != 0 ? "COPY (%s) TO STDOUT;\n" : "%s;\n",
			request->sql);
	}
	return copies ? text->data : NULL;
}

/* Sets handle->result, which in a pipeline is NULL after each statement's last. */
static bool
receive_result(Connection *connection, Handle *handle)
{
	int unsent;

	PQclear(handle->result);
	handle->result = NULL;
	while ((unsent = PQflush(handle->conn)) >= 0 && PQisBusy(handle->conn))
	{
		if (!remote_wait(connection, PQsocket(handle->conn),
						 WL_SOCKET_READABLE | (unsent ? WL_SOCKET_WRITEABLE : 0)))
			return false;
		if (!PQconsumeInput(handle->conn))
			break;
	}
	if (unsent < 0 || PQstatus(handle->conn) != CONNECTION_OK || PQisBusy(handle->conn))
		return fail_as_lost(connection);
	handle->result = PQgetResult(handle->conn);
	return true;
}

static void
add_rows(RemoteRows *rows, const PGresult *result)
{
	int count = Min(PQnfields(result), MaxTupleAttributeNumber);
	Oid types[MaxTupleAttributeNumber];
	char *values[MaxTupleAttributeNumber];
	int lengths[MaxTupleAttributeNumber];

	for (int row = 0, nrows = PQntuples(result); row < nrows; row++)
	{
		for (int i = 0; i < count; i++)
		{
			Oid type = PQftype(result, i);

			types[i] = type == INT8OID || type == FLOAT8OID || type == BYTEAOID ? type
					   : type == INT4OID ? INT8OID
										 : TEXTOID;
			lengths[i] = PQgetlength(result, row, i);
			values[i] = lengths[i] == 0 && PQgetisnull(result, row, i)
							? NULL
							: PQgetvalue(result, row, i);

			/* Hexadecimal digits follow "\x".  They can be decoded in place. */
			if (type == BYTEAOID && lengths[i] >= 2)
				lengths[i] = (int) hex_decode(values[i] + 2, lengths[i] - 2, values[i]);
		}
		remote_add_row(rows, count, types, values, lengths);
	}
}

/* Undoes the escapes in one of COPY's values, in place.  Returns its length. */
static int
unescape(char *value)
{
	static const char letters[] = "bfnrtv";
	char *out = value;

	for (const char *in = value; *in != '\0'; in++)
	{
		const char *letter =
			*in == '\\' && in[1] != '\0' ? strchr(letters, *++in) : NULL;

		*out++ = *(letter != NULL ? &"\b\f\n\r\t\v"[letter - letters] : in);
	}
	*out = '\0';
	return (int) (out - value);
}

/* A line of COPY has tabs between its values, and ends in a line feed. */
static void
add_line(const Request *request, char *line, char *end)
{
	Oid types[HMS_MAX_COLUMNS + 1];
	char *values[lengthof(types)];
	int lengths[lengthof(types)];
	bool has_escapes = memchr(line, '\\', end - line) != NULL;
	int count = 0;

	for (end[-1] = '\t'; line < end && count < (int) lengthof(types); count++)
	{
		char *tab = memchr(line, '\t', end - line);

		*tab = '\0';
		types[count] = (request->streamed_numbers >> count) & 1 ? INT8OID : TEXTOID;
		values[count] = has_escapes && strcmp(line, "\\N") == 0 ? NULL : line;
		lengths[count] = has_escapes && memchr(line, '\\', tab - line)
							 ? unescape(line)
							 : (int) (tab - line);
		line = tab + 1;
	}
	remote_add_row(request->rows, count, types, values, lengths);
}

/* The next result tells whether the lines were all. */
static bool
receive_lines(Connection *connection, Handle *handle, const Request *request)
{
	int length;

	while ((length = PQgetCopyData(handle->conn, &handle->line, true)) >= 0)
	{
		if (length > 0 && request->rows != NULL)
			add_line(request, handle->line, handle->line + length);
		PQfreemem(handle->line);
		handle->line = NULL;
		if (length == 0 &&
			!remote_wait(connection, PQsocket(handle->conn), WL_SOCKET_READABLE))
			return false;
		if (length == 0 && !PQconsumeInput(handle->conn))
			break;
	}
	return length == -1 || fail_as_lost(connection);
}

/* Returns false if the server has ended the session, or if libpq itself has failed. */
static bool
note_error(Connection *connection, const PGresult *result)
{
	const char *code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
	const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	bool goes_on =
		chars_equal(PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED),
					"ERROR") &&
		code != NULL && strlen(code) == 5;

	remote_fail(connection,
				goes_on ? MAKE_SQLSTATE(code[0], code[1], code[2], code[3], code[4])
						: ERRCODE_CONNECTION_FAILURE,
				message != NULL ? message : PQresultErrorMessage(result),
				PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL));
	return goes_on;
}

static int64
execute_requests(Connection *connection, List *requests)
{
	Handle *handle = connection->handle;
	const char *joined = join_for_copy(requests);
	int last = list_length(requests) - 1;
	int current = 0; /* the request whose results are arriving */
	int64 count = -1;

	if (joined != NULL
			? !PQexitPipelineMode(handle->conn) || !PQsendQuery(handle->conn, joined)
			: !send_pipeline(handle->conn, requests))
	{
		fail_as_lost(connection);
		return -1;
	}

	for (bool starts = true;; starts = handle->result == NULL)
	{
		const Request *request = list_nth(requests, Min(current, last));
		ExecStatusType status;

		/* Otherwise libpq would collect the whole result in memory. */
		if (starts && current <= last)
			PQsetSingleRowMode(handle->conn);
		if (!receive_result(connection, handle))
			return -1;
		status = PQresultStatus(handle->result);
		if (joined != NULL ? handle->result == NULL : status == PGRES_PIPELINE_SYNC)
			return count;
		if (handle->result == NULL)
		{
			if (++current > last + 1 && !fail_as_lost(connection))
				return -1;
		}
		else if (status == PGRES_FATAL_ERROR
					 ? !note_error(connection, handle->result)
					 : status == PGRES_COPY_OUT &&
						   !receive_lines(connection, handle, request))
			return -1;
		else if (request->rows != NULL)
			add_rows(request->rows, handle->result);
		if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK)
		{
			if (current == last)
				count = strtoll(PQcmdTuples(handle->result), NULL, 10);
			current += joined != NULL;
		}
	}
}

/*
 * We send no cancel request, since before version 17 libpq waits for its answer without
 * any limit.  client_connection_check_interval has the server notice that we are gone.
 */
static void
close_connection(Connection *connection)
{
	Handle *handle = connection->handle;

	PQclear(handle->result);
	PQfreemem(handle->line);
	PQfinish(handle->conn);
	pfree(handle);
}

/*
 * Statements
 */

/*
 * Steers the planner as the local back end does, and makes the server quick to release
 * the locks of a client that has vanished.  An older server lacks some of the settings.
 * A NULL search_path is the remote account's default.
 */
static char *
settings_statement(int how, bool is_writer, const char *search_path)
{
	bool by_index = (how & BY_INDEX) != 0;

	return psprintf(
		"SELECT pg_catalog.set_config(name, value, true) FROM (VALUES"
		" ('enable_seqscan', '%d'), ('enable_sort', '%d'), ('enable_bitmapscan', '%d'),"
		" ('enable_nestloop', '%d'), ('plan_cache_mode', '%s'), ('jit', 'off'),"
		" ('max_parallel_workers_per_gather', '0'), ('lock_timeout', '%d'),"
		" ('search_path', %s), ('extra_float_digits', '3'), ('bytea_output', 'hex'),"
		" ('session_replication_role', '%s'),"
		" ('row_security', %s),"
		" ('tcp_keepalives_idle', '10'), ('tcp_keepalives_interval', '5'),"
		" ('client_connection_check_interval',"
		"  CASE WHEN pg_catalog.version() LIKE '%%linux%%' THEN '100' ELSE '0' END)"
		") AS setting (name, value)"
		" WHERE pg_catalog.current_setting(name, true) IS NOT NULL"
		" AND (name <> 'session_replication_role'"
		"      OR 'replica' IN (value, pg_catalog.current_setting(name)))",
		!by_index, !by_index, !by_index && !is_writer,
		!is_writer || (how & BY_ANY_PLAN),
		by_index || is_writer ? "force_generic_plan" : "auto", LockTimeout,
		search_path != NULL ? quote_literal_cstr(search_path) : "NULL",
		how & WITHOUT_TRIGGERS ? "replica" : "origin", row_security ? "NULL" : "'off'");
}

/* Runs SQL that is no template.  The handler runs in the current context. */
static int64
run(Metastore *metastore, const char *sql, const Argument *arguments,
	RowHandler handler, void *state)
{
	return remote_run(
		metastore,
		(RemoteStatement){sql, arguments,
						  settings_statement(BY_ANY_PLAN, false, SAFE_PATH), true},
		handler, state);
}

/* The SQL for a template, with its arguments as literals. */
static char *
sql_with_arguments(Metastore *metastore, const char *template,
				   const Argument *arguments)
{
	StringInfo sql = makeStringInfo();
	const char *dollar;

	while ((dollar = strchr(template, '$')) != NULL)
	{
		const char *part =
			metastore_sql(metastore, pnstrdup(template, dollar - template));
		Argument argument = arguments[strtol(dollar + 1, (char **) &template, 10) - 1];

		appendStringInfo(sql, "%s%s::%s", part,
						 quote_literal_cstr(argument_text(argument)),
						 format_type_be_qualified(argument.type));
	}
	return psprintf("%s%s", sql->data, metastore_sql(metastore, template));
}

/* A writer keeps its arguments from the planner: see ids_condition(). */
static bool
select_rows(Metastore *metastore, const ReadQuery *query, RowHandler handler,
			void *state)
{
	MemoryContext scratch = scratch_begin();
	ReadQuery plain = pg_complete_query(metastore, *query);
	bool copies = query->streamed_numbers != 0 && metastore->write_transactions == 0;
	const char *template = psprintf(
		"%s %s %s", plain.template, plain.order_by ? plain.order_by : "",
		plain.max_rows > 0 ? psprintf("LIMIT " INT64_FORMAT, plain.max_rows) : "");
	int64 count = remote_run(
		metastore,
		(RemoteStatement){
			copies ? sql_with_arguments(metastore, template, plain.arguments)
				   : metastore_sql(metastore, template),
			copies ? NULL : plain.arguments,
			settings_statement(plain.planning == PLAN_BY_INDEX ? BY_INDEX : BY_ANY_PLAN,
							   false, SAFE_PATH),
			.is_deferred = query->is_deferred,
			.streamed_numbers = query->streamed_numbers},
		handler, state);

	scratch_end(scratch);
	return count >= 0;
}

static uint64
execute_for_writer(Metastore *metastore, const char *template,
				   const Argument *arguments, int how, RowHandler handler, void *state)
{
	int guc_level = NewGUCNestLevel();

	/* Triggers were written for Hive's search path. */
	const char *path = strncmp(template, "SELECT", 6) == 0
						   ? SAFE_PATH
						   : ((RemoteMetastore *) metastore)->url->search_path;
	RemoteStatement statement = {metastore_sql(metastore, template), arguments,
								 settings_statement(how, true, path), true,
								 .is_deferred = (how & DEFERRED) != 0};
	uint64 count;

	/* Arguments travel as text, which must not round a float. */
	metastore_set_option("extra_float_digits", "3");
	count = remote_run(metastore, statement, handler, state);
	AtEOXact_GUC(true, guc_level);
	return count;
}

/* Managed servers grant this right in ways of their own, so only a try can tell. */
static bool
may_skip_triggers(Metastore *metastore)
{
	run(metastore,
		"DO $$ BEGIN SET LOCAL session_replication_role = origin;"
		" SET LOCAL writer.may_skip_triggers = on;"
		" EXCEPTION WHEN insufficient_privilege THEN END $$",
		NULL, NULL, NULL);
	return run(metastore,
			   "SELECT WHERE current_setting('writer.may_skip_triggers', true) = 'on'",
			   NULL, NULL, NULL) > 0;
}

static void
lock_writers(Metastore *metastore)
{
	const char *table = metastore_describe(metastore, "SEQUENCE_TABLE", false)->sql;

	run(metastore,
		psprintf("SELECT pg_advisory_xact_lock(%d, $1::regclass::oid::int4)",
				 WRITER_LOCK_CLASS),
		ARGUMENTS(TEXT_ARGUMENT(table)), NULL, NULL);
}

/* Polls as the local back end does.  The loop runs over there, and logs no errors. */
static bool
lock_table(Metastore *metastore, const char *name)
{
	const char *table = metastore_describe(metastore, name, false)->sql;
	const char *loop = psprintf(
		"DECLARE deadline timestamptz := clock_timestamp() + interval '%d ms'; BEGIN"
		" WHILE clock_timestamp() <= deadline LOOP"
		"   BEGIN LOCK TABLE %s NOWAIT; RETURN;"
		"   EXCEPTION WHEN lock_not_available THEN PERFORM pg_sleep(%d / 1000.0); END;"
		" END LOOP; END",
		LockTimeout, table, LOCK_RETRY_MS);

	run(metastore, psprintf("DO %s", quote_literal_cstr(loop)), NULL, NULL, NULL);
	return run(metastore,
			   "SELECT FROM pg_locks WHERE pid = pg_backend_pid()"
			   " AND relation = $1::regclass AND mode = 'AccessExclusiveLock'",
			   ARGUMENTS(TEXT_ARGUMENT(table)), NULL, NULL) > 0;
}

/*
 * Describing
 */

/*
 * A row for each column and each ordered index that starts with it, in the schema where
 * Hive would find TBLS.  For that it sets the search path to $2, once it has been
 * parsed.  $1 names the tables whose size is wanted: measuring takes a lock. Only the
 * collation "C" is sure to sort alike on both servers.  OFFSET 0 makes the planner
 * look each table up, and not join whole catalogs.
 */
#define CATALOG_QUERY \
	"WITH home AS (" \
	"  SELECT relnamespace, relname = 'tbls' AS is_lower FROM pg_class" \
	"  WHERE oid = (SELECT CASE WHEN set_config('search_path', nullif($2, ''), true) <> ''" \
	"               THEN coalesce(to_regclass('\"TBLS\"'), to_regclass('tbls')) END)" \
	"), tables AS (" \
	"  SELECT c.oid, relname, relkind, (relname = lower(relname)) = is_lower AS is_usual," \
	"         format('%s.%I', relnamespace::regnamespace, relname) AS sql," \
	"         has_table_privilege(c.oid, 'SELECT') AS is_readable," \
	"         has_table_privilege(c.oid, 'UPDATE') AS is_updatable," \
	"         CASE WHEN relkind = 'r' AND upper(relname) = ANY (string_to_array($1, ' '))" \
	"              THEN pg_relation_size(c.oid) END AS bytes" \
	"  FROM pg_class c JOIN home USING (relnamespace)" \
	"  WHERE relkind IN ('r', 'p', 'v', 'm', 'f') OFFSET 0" \
	") SELECT relname, sql, relkind, is_readable, is_updatable, bytes," \
	"    a.attname, a.atttypid, CASE WHEN a.atttypid = 1043 THEN a.atttypmod - 4 END," \
	"    getdatabaseencoding() IN ('UTF8', pg_client_encoding()) AND" \
	"    (a.attcollation IN (950, 951) OR a.attcollation = 100 AND (" \
	"       SELECT datcollate IN ('C', 'POSIX')" \
	"              AND to_jsonb(d) ->> 'datlocprovider' IS DISTINCT FROM 'i'" \
	"       FROM pg_database d WHERE datname = current_database()))," \
	"    (SELECT to_jsonb(c) -> 'collisdeterministic' IS DISTINCT FROM 'false'" \
	"     FROM pg_collation c WHERE oid = a.attcollation AND upper(a.attname) = 'PART_NAME')," \
	"    a.attnotnull, i.indrelid IS NOT NULL," \
	"    CASE WHEN i.indisunique AND i.indnatts = 2 THEN (" \
	"       SELECT attname FROM pg_attribute WHERE attrelid = t.oid" \
	"       AND attnum = i.indkey[1] AND attcollation = i.indcollation[1]) END," \
	"    (SELECT min(oid) FROM pg_largeobject_metadata)," \
	"    (SELECT max(oid) FROM pg_largeobject_metadata)" \
	"  FROM tables t," \
	"  LATERAL (SELECT * FROM pg_attribute WHERE attrelid = t.oid AND attnum > 0 OFFSET 0) a" \
	"  LEFT JOIN LATERAL (SELECT * FROM pg_index WHERE indrelid = t.oid OFFSET 0) i" \
	"    ON i.indkey[0] = a.attnum AND i.indisvalid" \
	"    AND i.indpred IS NULL AND i.indcollation[0] = a.attcollation" \
	"    AND 0 = ALL (i.indoption) AND i.indclass::oid[] <@" \
	"        ARRAY(SELECT oid FROM pg_opclass WHERE opcfamily IN (1976, 1994))" \
	"  WHERE NOT a.attisdropped ORDER BY is_usual DESC, t.oid, a.attnum"

enum
{
	TABLE_NAME,
	TABLE_SQL,
	TABLE_KIND,
	TABLE_IS_READABLE,
	TABLE_IS_UPDATABLE,
	TABLE_BYTES,
	COLUMN_NAME,
	COLUMN_TYPE,
	COLUMN_WIDTH,
	COLUMN_IS_BYTEWISE,
	COLUMN_TAKES_LIKE,
	COLUMN_NOT_NULL,
	COLUMN_LEADS_INDEX,
	COLUMN_UNIQUE_WITH,
	FIRST_OBJECT,
	LAST_OBJECT
};

/* Adds the column if it is new. */
static ColumnDescription *
find_column(TableDescription *table, const char *name)
{
	ColumnDescription *column;

	foreach_ptr(ColumnDescription, known, table->columns)
	{
		if (chars_equal(known->name, name))
			return known;
	}
	column = make_struct(ColumnDescription, name, quote_identifier(name));
	table->columns = lappend(table->columns, column);
	return column;
}

static bool
describe_column(TupleTableSlot *row, void *state)
{
	PostgresMetastore *postgres = state;
	Dict *tables = postgres->base.base.descriptions;
	const char *name = chars_upper(query_string(row, TABLE_NAME));
	TableDescription *table = dict_get(tables, name);
	const char *sql = query_string(row, TABLE_SQL);
	const char *second = query_string(row, COLUMN_UNIQUE_WITH);
	int64 width = query_number(row, COLUMN_WIDTH);
	ColumnDescription *column;

	if (table == NULL)
	{
		table = make_struct(TableDescription, .sql = sql,
							.kind = pg_relation_kind(*query_string(row, TABLE_KIND)),
							.is_readable = query_flag(row, TABLE_IS_READABLE),
							.is_updatable = query_flag(row, TABLE_IS_UPDATABLE),
							.bytes = query_number(row, TABLE_BYTES));
		dict_put(tables, name, table);
	}

	/* Of two names that differ in letter case, the one that is like TBLS came first. */
	if (strcmp(table->sql, sql) != 0)
		return true;
	column = find_column(table, query_string(row, COLUMN_NAME));
	column->type = (Oid) query_number(row, COLUMN_TYPE);
	column->width = width >= 0 ? (int) width : PG_INT32_MAX;
	column->collation =
		query_flag(row, COLUMN_IS_BYTEWISE) ? C_COLLATION_OID : InvalidOid;
	column->takes_like = query_flag(row, COLUMN_TAKES_LIKE);
	column->not_null = query_flag(row, COLUMN_NOT_NULL);
	column->leads_index = query_flag(row, COLUMN_LEADS_INDEX);
	if (second != NULL)
		column->unique_with = lappend(column->unique_with, find_column(table, second));
	postgres->first_object = query_number(row, FIRST_OBJECT);
	postgres->last_object = query_number(row, LAST_OBJECT);
	return true;
}

static void
describe_tables(RemoteMetastore *remote)
{
	const char *path = remote->url->search_path;
	char *measured = "";
	RemoteStatement statement = {CATALOG_QUERY, NULL,
								 settings_statement(BY_ANY_PLAN, false, SAFE_PATH),
								 true, .changes_settings = true};

	for (HmsTable table = 0; table < HMS_TABLE_COUNT; table++)
	{
		if (!hms_tables[table].optional)
			measured = psprintf("%s %s", measured, hms_tables[table].name);
	}
	statement.arguments =
		ARGUMENTS(TEXT_ARGUMENT(measured), TEXT_ARGUMENT(path != NULL ? path : ""));
	if (remote_run(&remote->base, statement, describe_column, remote) == 0)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
			errmsg("server \"%s\" holds no Hive metastore", remote->base.schema),
			errdetail("The remote account finds no table \"TBLS\" on its search path."),
			errhint(
				"Name the schema in the URL's option currentSchema, and grant the account USAGE on it."));
}

/* describe_tables() has found all that there are. */
static TableDescription *
describe_missing_table(Metastore *metastore, const char *table)
{
	return NULL;
}

/* A table that was empty when we looked may have rows by now. */
static int64
table_bytes(Metastore *metastore, const char *table)
{
	int64 bytes = metastore_describe(metastore, table, false)->bytes;

	return bytes > 0 ? bytes : UNKNOWN_SIZE;
}

static LargeObjects
locate_large_objects(Metastore *metastore, const char *table)
{
	if (metastore_describe(metastore, table, false)->kind != RELATION_TABLE)
		return LARGE_OBJECTS_ELSEWHERE;
	return ((PostgresMetastore *) metastore)->last_object > 0 ? LARGE_OBJECTS_HERE
															  : LARGE_OBJECTS_NONE;
}

/* Every partition has a time that might be an OID, so the range saves many queries. */
static bool
read_large_object(Metastore *metastore, Oid object, const char **contents)
{
	const PostgresMetastore *postgres = (PostgresMetastore *) metastore;

	return object >= postgres->first_object && object <= postgres->last_object &&
		   run(metastore,
			   psprintf("SELECT %s FROM pg_largeobject_metadata WHERE oid = '%u'",
						contents != NULL ? "convert_from(lo_get(oid), 'UTF8')" : "",
						object),
			   NULL, contents != NULL ? query_keep_text : NULL, contents) > 0;
}

static const PgOps postgres_ops = {{.describe = describe_missing_table,
									.table_bytes = table_bytes,
									.select = select_rows,
									.await = remote_await,
									.locate_large_objects = locate_large_objects,
									.read_large_object = read_large_object,
									.begin_write = remote_begin_write,
									.defer_commit = remote_defer_commit,
									.write_rows = pg_write_rows,
									.lock_writers = lock_writers,
									.lock_table = lock_table,
									PG_DIALECT_OPS},
								   execute_for_writer,
								   may_skip_triggers};

const RemoteDriver postgres_driver = {.ops = &postgres_ops.base,
									  .metastore_size = sizeof(PostgresMetastore),
									  .open = describe_tables,
									  .connect = connect_to_host,
									  .begin = begin,
									  .execute = execute_requests,
									  .close = close_connection};
