/*
 * events.c
 *	  Logging the notification events that Hive would log for our changes.
 *
 * The lock on the event counter stops every change in Hive, and Hive takes it after
 * the locks on its objects.  So we must take it last too, and should hold it briefly.
 * Messages are made and compressed as the changes are, and wait in a tuplestore, which
 * spills to disk.  Only at the end of the transaction do they get ids and go into the
 * log.
 */
#include "postgres.h"

#include <time.h>

#include "common/string.h"
#include "executor/executor.h"
#include "utils/tuplestore.h"

#include "base/chars.h"
#include "base/compat.h"
#include "read/read.h"
#include "write/events.h"

/* How much of the waiting events is kept in memory. */
#define QUEUE_KILOBYTES 4096

/*
 * One object cannot be split among events.  A message that Thrift's default limit of
 * 100 MB kept from the log's readers would stop them for good.
 */
#define MAX_MESSAGE_BYTES (64 * 1024 * 1024)

/* The columns of a waiting event, all of type text. */
enum
{
	QUEUED_TYPE,
	QUEUED_CATALOG,
	QUEUED_DATABASE,
	QUEUED_TABLE,
	QUEUED_MESSAGE,
	QUEUED_COLUMNS
};

typedef struct EventLog
{
	EventVersion version;
	bool compress;
	const ColumnDescription *message_column;
	MemoryContext context;
	MemoryContext scratch; /* reset after each object */

	/* The key of the last database found not to be a replication source, or "". */
	StringInfoData checked_database;

	/* This transaction's events.  Those of a chunk that was rolled back stay in it. */
	Tuplestorestate *queue;
	TupleDesc row_type;
	int64 chunk_start; /* the position of the current chunk's first event */
	List *discarded;   /* the Ranges of positions to leave out, in order */
	int64 kept;		   /* how many are to be written */

	/* The current chunk's partitions that are not in the queue yet. */
	MemoryContext chunk_context;
	EventBatch *batch; /* or NULL */
} EventLog;

typedef struct Range
{
	int64 start;
	int64 end;
} Range;

int events_setting = EVENTS_AUTO;

/*
 * The version of Hive whose events the log's readers expect.
 *
 * Vendors carry Hive 4's changes back into builds that still say 3.1, as Cloudera does
 * in "3.1.3000".  Their readers need Hive 4's messages, and their schemas show it.
 */
static EventVersion
event_version(Metastore *metastore, const char *version)
{
	if (version[0] == '2')
		return EVENTS_OF_2_3;
	if (version[0] == '4')
		return strncmp(version, "4.0", 3) == 0 ? EVENTS_OF_4_0 : EVENTS_OF_4_1;
	if (strncmp(version, "3.1.3000", 8) == 0 ||
		metastore_has_column(metastore, "TBLS", "WRITE_ID"))
		return EVENTS_OF_4_0;
	return EVENTS_OF_3_0;
}

/*
 * Has the log an event? If so, this gets the newest one's format.  Before Hive 4, no
 * index serves it.
 */
static bool
find_newest_format(Metastore *metastore, const char **format)
{
	ReadQuery query = {
		"SELECT {NOTIFICATION_LOG.MESSAGE_FORMAT} FROM {NOTIFICATION_LOG}",
		.order_by = "ORDER BY {NOTIFICATION_LOG.EVENT_ID} DESC LIMIT 1"};

	return metastore_has_table(metastore, "NOTIFICATION_LOG") &&
		   metastore->ops->select_current(metastore, &query, ROWS_UNLOCKED,
										  query_keep_text, format) > 0;
}

static bool
counter_has_moved(Metastore *metastore)
{
	return has_row(metastore, "NOTIFICATION_SEQUENCE",
				   "{NOTIFICATION_SEQUENCE.NEXT_EVENT_ID} > $1", 1);
}

bool
events_may_be_logged(Metastore *metastore)
{
	const TableDescription *log =
		metastore_describe(metastore, "NOTIFICATION_LOG", true);
	const TableDescription *counter =
		metastore_describe(metastore, "NOTIFICATION_SEQUENCE", true);

	if (events_setting != EVENTS_AUTO)
		return events_setting != EVENTS_OFF;
	return (log != NULL && !log->is_readable) ||
		   (counter != NULL && !counter->is_readable) ||
		   has_row(metastore, "NOTIFICATION_LOG", "{NOTIFICATION_LOG.EVENT_ID} > $1",
				   0) ||
		   counter_has_moved(metastore);
}

/*
 * What the setting "auto" comes to.  No table says whether Hive has a listener, so past
 * events are the only evidence.
 */
static EventsSetting
infer_format(Metastore *metastore)
{
	const char *format = NULL;
	bool has_events = find_newest_format(metastore, &format);

	if (!has_events)
	{
		if (!counter_has_moved(metastore))
			return EVENTS_OFF;

		/* The very first event may have been committed just now. */
		has_events = find_newest_format(metastore, &format);
	}
	if (chars_equal(format, EVENT_FORMAT_PLAIN))
		return EVENTS_PLAIN;
	if (chars_equal(format, EVENT_FORMAT_GZIP))
		return EVENTS_GZIP;

	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("cannot tell which events to log in metastore \"%s\"",
			   metastore_schema(metastore)),
		!has_events ? errdetail("Its event log has been used, but is empty now.")
					: errdetail("Its newest event has the unknown format \"%s\".",
								format != NULL ? chars_excerpt(format) : ""),
		errhint(
			"Set skewprune.events to \"plain\" or \"gzip\", whichever Hive's listener writes, or to \"off\"."));
}

EventLog *
events_open(Metastore *metastore, const char *schema_version)
{
	EventsSetting format =
		events_setting == EVENTS_AUTO ? infer_format(metastore) : events_setting;
	EventLog *log;

	if (format == EVENTS_OFF)
		return NULL;
	refuse_unless_writable(metastore, "NOTIFICATION_LOG");
	refuse_unless_writable(metastore, "NOTIFICATION_SEQUENCE");

	if (event_version(metastore, schema_version) == EVENTS_OF_2_3 &&
		metastore->ops->lock_table == NULL)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot log events in metastore \"%s\": it is Hive 2.3 on MySQL",
				   metastore_schema(metastore)),
			errdetail(
				"That Hive reads the event counter without a lock, and MySQL cannot keep readers out during a transaction. So Hive could repeat our event ids."),
			errhint(
				"Run the output of plan_to_ddl() in Hive. If nothing reads the events, set skewprune.events to off."));

	log = palloc0(sizeof(EventLog));
	log->message_column =
		metastore_describe_column(metastore, "NOTIFICATION_LOG", "MESSAGE", false);
	log->version = event_version(metastore, schema_version);
	log->compress = format == EVENTS_GZIP;
	log->context = CurrentMemoryContext;
	log->scratch =
		AllocSetContextCreate(log->context, "skewprune event", ALLOCSET_DEFAULT_SIZES);
	log->chunk_context = AllocSetContextCreate(log->context, "skewprune event batch",
											   ALLOCSET_DEFAULT_SIZES);
	initStringInfo(&log->checked_database);
	log->row_type = CreateTemplateTupleDesc(QUEUED_COLUMNS);
	for (int i = 0; i < QUEUED_COLUMNS; i++)
		TupleDescInitEntry(log->row_type, (AttrNumber) (i + 1), NULL, TEXTOID, -1, 0);
	return log;
}

void
events_begin(WriteSession *session)
{
	EventLog *log = session->events;
	MemoryContext caller;

	if (log == NULL)
		return;
	caller = MemoryContextSwitchTo(log->context);
	log->queue = tuplestore_begin_heap(false, false, QUEUE_KILOBYTES);
	log->chunk_start = log->kept = 0;
	MemoryContextSwitchTo(caller);
}

/*
 * On MySQL the log is often still latin1 where comments have been made UTF-8.  JSON's
 * escapes let it hold any message.
 */
static const char *
stored_message(const EventLog *log, const char *message)
{
	const ColumnDescription *column = log->message_column;
	const char *end = message + strlen(message);
	StringInfo ascii;

	if (log->compress)
		return event_compress(message);
	if (column->refusal == NULL || pg_is_ascii(message) ||
		column->refusal(column, message) == NULL)
		return message;
	for (ascii = makeStringInfo(); message < end;)
	{
		pg_wchar code;

		message += chars_decode(message, end, &code);
		if (code > 0xFFFF)
			appendStringInfo(ascii, "\\u%04x\\u%04x", 0xD7C0 + (code >> 10),
							 0xDC00 + (code & 0x3FF));
		else
			appendStringInfo(ascii, code < 0x80 ? "%c" : "\\u%04x", code);
	}
	return ascii->data;
}

/* Puts an event in the queue, in the format of the log.  Does nothing for NULL. */
static void
enqueue(EventLog *log, const Event *event)
{
	const char *texts[QUEUED_COLUMNS];
	Datum values[QUEUED_COLUMNS];
	bool nulls[QUEUED_COLUMNS];

	if (event == NULL)
		return;
	if (strlen(event->message) > MAX_MESSAGE_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the event %s for \"%s%s%s\" is too large", event->type,
					   event->db_name, event->table_name != NULL ? "." : "",
					   event->table_name != NULL ? event->table_name : ""),
				errdetail("Its message has %zu bytes, and the limit is %d.",
						  strlen(event->message), MAX_MESSAGE_BYTES),
				errhint("Set skewprune.events to \"off\" to write without it."));

	texts[QUEUED_TYPE] = event->type;
	texts[QUEUED_CATALOG] = event->catalog_name;
	texts[QUEUED_DATABASE] = event->db_name;
	texts[QUEUED_TABLE] = event->table_name;
	texts[QUEUED_MESSAGE] = stored_message(log, event->message);
	for (int i = 0; i < QUEUED_COLUMNS; i++)
	{
		nulls[i] = texts[i] == NULL;
		values[i] = nulls[i] ? (Datum) 0 : CStringGetTextDatum(texts[i]);
	}
	tuplestore_putvalues(log->queue, log->row_type, values, nulls);
}

static void
refuse_replication_source(WriteSession *session, ObjectName member)
{
	EventLog *log = session->events;
	ObjectName name = object_name_of_database(member);
	const char *key = object_name_key(name);

	if (chars_equal(key, log->checked_database.data))
		return;
	refusal_raise(validate_logged_add(
		name.db_name,
		session_find_state(session, name, session_find_id(session, name))));
	resetStringInfo(&log->checked_database);
	appendStringInfoString(&log->checked_database, key);
}

static EventSubject
subject_of(const EventLog *log, ObjectName name, int64 id)
{
	return (EventSubject){log->version, name.kind, name.catalog_name,
						  name.db_name, name.name, id};
}

void
events_note_object(WriteSession *session, ObjectName name, int64 id, Jsonb *before,
				   Jsonb *after)
{
	EventLog *log = session->events;
	EventSubject subject;
	MemoryContext caller;

	if (log == NULL)
		return;
	subject = subject_of(log, name, id);
	caller = MemoryContextSwitchTo(log->scratch);
	if (name.kind == KIND_DATABASE)
		resetStringInfo(&log->checked_database);
	if (name.kind == KIND_TABLE && before == NULL &&
		!chars_equal(state_text(after, "tableType"), "VIRTUAL_VIEW"))
		refuse_replication_source(session, name);
	if (!session->dry_run)
		enqueue(log, event_of_object(&subject, before, after));
	MemoryContextSwitchTo(caller);
	MemoryContextReset(log->scratch);
}

static void
begin_batch(WriteSession *session, const MetastoreTable *table, ChangeAction action)
{
	EventLog *log = session->events;
	MemoryContext caller = MemoryContextSwitchTo(log->chunk_context);
	EventSubject subject =
		subject_of(log, object_name_of_table(&table->info), table->table_id);
	Jsonb *state = metastore_table_state(session->metastore, table);

	if (state == NULL)
		ereport(
			ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg("table \"%s\" was dropped while its partitions were being changed",
				   table_info_label(&table->info)));
	log->batch = event_batch_create(&subject, &table->info, state, action);
	MemoryContextSwitchTo(caller);
}

/*
 * An event must show the columns as they are stored.  insert_storage() normalizes their
 * names and types, unless it can reuse the equal list in stored, which may be NULL.
 */
static StorageFields
spell_columns(const StorageFields *given, const StorageFields *stored)
{
	StorageFields fields = *given;

	field_respell_list(FIELD_SORT_COLUMNS, &fields);
	if (stored != NULL && field_equal(FIELD_COLUMNS, given, stored, COMPARE_AS_STORED))
		fields.columns = stored->columns;
	else
		field_respell_list(FIELD_COLUMNS, &fields);
	return fields;
}

static void
note_partition(WriteSession *session, const MetastoreTable *table,
			   EventPartition before, EventPartition after)
{
	EventLog *log = session->events;
	ChangeAction action = action_between(before.partition, after.partition);
	StorageFields fields;

	if (action == ACTION_ADD)
		refuse_replication_source(session, object_name_of_table(&table->info));
	if (session->dry_run)
		return;

	if (log->batch == NULL)
		begin_batch(session, table, action);
	if (after.fields != NULL)
	{
		fields = spell_columns(after.fields,
							   action == ACTION_ADD && table->info.storage != NULL
								   ? &table->info.storage->fields
								   : before.fields);
		after.fields = &fields;
	}
	if (event_batch_add(log->batch, before, after))
		enqueue(log, event_batch_take(log->batch));
}

/* Adds the descriptor's fields, with paths in full.  partition may be NULL. */
static EventPartition
with_fields(const Partition *partition)
{
	StorageFields *fields = NULL;

	if (partition != NULL && partition->storage != NULL)
	{
		fields = palloc(sizeof(StorageFields));
		*fields = storage_resolve(partition->storage, partition->location);
	}
	return (EventPartition){partition, fields};
}

void
events_note_partition(WriteSession *session, const MetastoreTable *table,
					  const Partition *before, const Partition *after)
{
	if (session->events != NULL)
		note_partition(session, table, with_fields(before), with_fields(after));
}

void
events_note_new_partition(WriteSession *session, const MetastoreTable *table,
						  const Partition *partition, const StorageFields *fields)
{
	if (session->events != NULL)
		note_partition(session, table, (EventPartition){NULL},
					   (EventPartition){partition, fields});
}

/* Returns the positions of the chunk's events. */
static Range
end_chunk(EventLog *log)
{
	Range range = {log->chunk_start, tuplestore_tuple_count(log->queue)};

	log->chunk_start = range.end;
	log->batch = NULL;
	MemoryContextReset(log->chunk_context);
	return range;
}

void
events_keep_chunk(WriteSession *session)
{
	EventLog *log = session->events;
	Range range;

	if (log == NULL)
		return;
	if (log->batch != NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(log->chunk_context);

		enqueue(log, event_batch_take(log->batch));
		MemoryContextSwitchTo(caller);
	}
	range = end_chunk(log);
	log->kept += range.end - range.start;
}

void
events_discard_chunk(WriteSession *session)
{
	EventLog *log = session->events;
	MemoryContext caller;
	Range *range;

	if (log == NULL)
		return;
	caller = MemoryContextSwitchTo(log->context);
	range = palloc(sizeof(Range));
	*range = end_chunk(log);
	log->discarded = lappend(log->discarded, range);
	MemoryContextSwitchTo(caller);
}

static bool
is_discarded(const EventLog *log, int64 position)
{
	foreach_ptr(const Range, range, log->discarded)
	{
		if (position >= range->start && position < range->end)
			return true;
	}
	return false;
}

static void
insert_event(WriteSession *session, TupleTableSlot *row, int64 event_id, int64 now)
{
	slot_getallattrs(row);
	insert_row(
		session, HMS_NOTIFICATION_LOG,
		{"NL_ID", ids_take(session, HMS_NOTIFICATION_LOG)}, {"EVENT_ID", event_id},
		{"EVENT_TIME", now}, {"EVENT_TYPE", .text = query_string(row, QUEUED_TYPE)},
		{"CAT_NAME", .text = query_string(row, QUEUED_CATALOG)},
		{"DB_NAME", .text = query_string(row, QUEUED_DATABASE)},
		{"TBL_NAME", .text = query_string(row, QUEUED_TABLE)},
		{"MESSAGE", .text = query_string(row, QUEUED_MESSAGE)},
		{"MESSAGE_FORMAT",
		 .text = session->events->compress ? EVENT_FORMAT_GZIP : EVENT_FORMAT_PLAIN});
}

static void
write_error_context(void *unused)
{
	errcontext("while logging notification events");
}

/* As Hive does, we lock the event counter first, and the one for NL_ID second. */
static void
insert_events(WriteSession *session)
{
	EventLog *log = session->events;
	ErrorContextCallback context = {error_context_stack, write_error_context};
	MemoryContext caller = MemoryContextSwitchTo(log->chunk_context);
	TupleTableSlot *row = MakeSingleTupleTableSlot(log->row_type, &TTSOpsMinimalTuple);
	int64 event_id;
	int64 now;

	rows_flush(session);
	error_context_stack = &context;
	event_id = ids_take_for_events(session, log->kept, log->version == EVENTS_OF_2_3);
	session->ids.needed[HMS_NOTIFICATION_LOG] = log->kept;
	ids_reserve(session, HMS_TABLE_COUNT);

	/* Hive deletes old events by their time, so times must follow the order of ids. */
	now = time(NULL);
	for (int64 position = 0; tuplestore_gettupleslot(log->queue, true, false, row);
		 position++)
	{
		if (is_discarded(log, position))
			continue;
		MemoryContextSwitchTo(log->scratch);
		insert_event(session, row, event_id++, now);
		MemoryContextSwitchTo(log->chunk_context);
		MemoryContextReset(log->scratch);
	}
	rows_flush(session);
	error_context_stack = context.previous;
	ExecDropSingleTupleTableSlot(row);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(log->chunk_context);
}

void
events_write(WriteSession *session)
{
	EventLog *log = session->events;

	if (log == NULL)
		return;
	if (log->kept > 0)
		insert_events(session);
	tuplestore_end(log->queue);
	list_free_deep(log->discarded);
	log->discarded = NIL;
}
