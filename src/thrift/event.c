/*
 * event.c
 *	  The messages of Hive's notification events.
 *
 * A message is a JSON object that names what changed.  Members whose names end in
 * "Json" hold whole objects, each as a string in Thrift's JSON protocol.  We write the
 * members that the version of Hive at hand writes, but list no files.
 */
#include "postgres.h"

#include <time.h>
#include <zlib.h>

#include "common/base64.h"

#include "base/chars.h"
#include "thrift/structs.h"

/*
 * A batch is full at Hive's own batch size, or at this many bytes.  Readers fetch
 * many events at a time, and Thrift allows them 100 MB by default.
 */
#define BATCH_PARTITIONS 1000
#define BATCH_BYTES (1024 * 1024)

/* Added to zlib's window size, this asks for a gzip header. */
#define GZIP_WRAPPER 16

/* On our messages this is as fast as level 1, and its output a sixth smaller. */
#define GZIP_LEVEL 3

struct EventBatch
{
	EventSubject subject;
	const TableInfo *table;
	ChangeAction action;
	int capacity;
	bool lists_files;
	char *table_members; /* those that describe the table, as JSON */
	ThriftLastList columns;

	/* JSON values with commas between them, which will be members of the message. */
	int count;
	StringInfoData keys;
	StringInfoData objects; /* for ALTER_PARTITION, the new state */
	StringInfoData old_objects;
	StringInfoData files;
	int64 write_id; /* of the first partition */
};

/* By kind and action. */
static const char *const event_types[][ACTION_DROP + 1] = {
	[KIND_DATABASE] = {"CREATE_DATABASE", "ALTER_DATABASE", "DROP_DATABASE"},
	[KIND_TABLE] = {"CREATE_TABLE", "ALTER_TABLE", "DROP_TABLE"},
	[KIND_FUNCTION] = {"CREATE_FUNCTION", NULL, "DROP_FUNCTION"},
	[KIND_PARTITIONS] = {"ADD_PARTITION", "ALTER_PARTITION", "DROP_PARTITION"}};

/* Opens a message, with the members that every one has. */
static StringInfo
begin_message(const EventSubject *subject)
{
	StringInfo out = makeStringInfo();

	json_begin_object(out);
	json_write_string(json_key(out, "server"), "");
	json_write_string(json_key(out, "servicePrincipal"), "");
	json_write_string(json_key(out, "db"), subject->db_name);
	json_write_integer(json_key(out, "timestamp"), time(NULL));
	return out;
}

static Event *
end_message(StringInfo out, const EventSubject *subject, const char *type)
{
	Event *event = palloc(sizeof(Event));

	json_end_object(out);
	*event = (Event){type, subject->catalog_name, subject->db_name,
					 subject->kind == KIND_TABLE ? subject->name : NULL, out->data};
	return event;
}

/* Adds a member that holds a whole object, as a string of Thrift's JSON. */
static void
write_object(StringInfo out, const char *key, const EventSubject *subject, Jsonb *state)
{
	ThriftWriter writer = {makeStringInfo(), THRIFT_BINARY};

	if (subject->version >= EVENTS_OF_3_0)
		state = state_with_text(
			state, subject->kind == KIND_DATABASE ? "catalogName" : "catName",
			subject->catalog_name);
	if (subject->version >= EVENTS_OF_4_0)
		state =
			state_with(state, "id", json_to_jsonb(psprintf(INT64_FORMAT, subject->id)));
	thrift_write_object(&writer, subject->kind, state);
	thrift_write_as_json(json_key(out, key), writer.out, NULL);
}

static void
write_table_name(StringInfo out, const EventSubject *subject, Jsonb *state)
{
	json_write_string(json_key(out, "table"), subject->name);
	if (subject->version >= EVENTS_OF_3_0)
		json_write_string(json_key(out, "tableType"), state_text(state, "tableType"));
}

static void
write_alter_members(StringInfo out, EventVersion version, int64 write_id)
{
	if (version >= EVENTS_OF_3_0)
		json_write_string(json_key(out, "isTruncateOp"), "false");
	if (version >= EVENTS_OF_4_0)
		json_write_integer(json_key(out, "writeId"), write_id);
}

static void
write_database_members(StringInfo out, const EventSubject *subject, Jsonb *before,
					   Jsonb *after)
{
	if (before != NULL && after != NULL)
	{
		write_object(out, "dbObjBeforeJson", subject, before);
		write_object(out, "dbObjAfterJson", subject, after);
	}
	else if (subject->version >= (after != NULL ? EVENTS_OF_3_0 : EVENTS_OF_4_0))
		write_object(out, "dbJson", subject, after != NULL ? after : before);
}

static void
write_table_members(StringInfo out, const EventSubject *subject, Jsonb *before,
					Jsonb *after)
{
	write_table_name(out, subject, after != NULL ? after : before);
	if (before == NULL)
	{
		write_object(out, "tableObjJson", subject, after);
		json_write_raw(json_key(out, "files"), "[]");
	}
	else if (after != NULL)
	{
		write_object(out, "tableObjBeforeJson", subject, before);
		write_object(out, "tableObjAfterJson", subject, after);
		write_alter_members(out, subject->version,
							state_number(after, "writeId", NO_WRITE_ID));
	}
	else if (subject->version >= EVENTS_OF_3_0)
		write_object(out, "tableObjJson", subject, before);
}

Event *
event_of_object(const EventSubject *subject, Jsonb *before, Jsonb *after)
{
	ChangeAction action = action_between(before, after);
	const char *type = event_types[subject->kind][action];
	StringInfo out;

	if (type == NULL || (subject->kind == KIND_DATABASE && action == ACTION_ALTER &&
						 subject->version < EVENTS_OF_3_0))
		return NULL;

	out = begin_message(subject);
	if (subject->kind == KIND_DATABASE)
		write_database_members(out, subject, before, after);
	else if (subject->kind == KIND_TABLE)
		write_table_members(out, subject, before, after);
	else if (action == ACTION_ADD)
		write_object(out, "functionObjJson", subject, after);
	else
		json_write_string(json_key(out, "functionName"), subject->name);
	return end_message(out, subject, type);
}

/* Before 4.1, each altered partition has an event of its own, with both its states. */
static bool
is_single_alter(const EventBatch *batch)
{
	return batch->action == ACTION_ALTER && batch->subject.version < EVENTS_OF_4_1;
}

EventBatch *
event_batch_create(const EventSubject *subject, const TableInfo *table, Jsonb *state,
				   ChangeAction action)
{
	EventBatch *batch = palloc0(sizeof(EventBatch));
	StringInfo members = makeStringInfo();
	bool is_old = subject->version < EVENTS_OF_4_0;

	batch->subject = *subject;
	batch->table = table;
	batch->action = action;
	batch->capacity = is_single_alter(batch) || (action == ACTION_DROP && is_old)
						  ? 1
						  : BATCH_PARTITIONS;
	batch->lists_files = action == ACTION_ADD &&
						 (is_old || !params_match(table->params, "EXTERNAL", "true"));
	write_table_name(members, subject, state);
	write_object(members, "tableObjJson", subject, state);
	batch->table_members = members->data;
	initStringInfo(&batch->columns.binary);
	initStringInfo(&batch->columns.json);
	initStringInfo(&batch->keys);
	initStringInfo(&batch->objects);
	initStringInfo(&batch->old_objects);
	initStringInfo(&batch->files);
	return batch;
}

/* Adds an object that maps the name of each partition key to its value. */
static void
write_keys(StringInfo out, const TableInfo *table, const Partition *partition)
{
	json_begin_object(out);
	for (int i = 0; i < table->nkeys; i++)
	{
		const char *value = partition->values[i];

		json_write_string(json_key(out, table->key_names[i]),
						  value != NULL ? value : HIVE_DEFAULT_PARTITION);
	}
	json_end_object(out);
}

static void
write_partition(StringInfo out, EventBatch *batch, EventPartition given)
{
	const EventSubject *subject = &batch->subject;
	ThriftWriter writer = {makeStringInfo(), THRIFT_BINARY};
	Partition partition = *given.partition;

	/* Hive too keeps only the low bits of a time that is stored too large. */
	partition.create_time = (int32) partition.create_time;
	partition.last_access_time = (int32) partition.last_access_time;
	thrift_write_partition(&writer, batch->table,
						   subject->version >= EVENTS_OF_3_0 ? subject->catalog_name
															 : NULL,
						   &partition, given.fields, THRIFT_AS_STORED);
	thrift_write_as_json(out, writer.out, &batch->columns);
}

bool
event_batch_add(EventBatch *batch, EventPartition before, EventPartition after)
{
	const Partition *partition =
		batch->action == ACTION_DROP ? before.partition : after.partition;

	if (batch->count == 0)
		batch->write_id = partition->write_id;
	write_keys(&batch->keys, batch->table, partition);
	if (is_single_alter(batch))
		write_partition(&batch->old_objects, batch, before);
	if (batch->action != ACTION_DROP)
		write_partition(&batch->objects, batch, after);
	if (batch->lists_files)
	{
		json_begin_object(&batch->files);
		json_write_string(json_key(&batch->files, "partitionName"), partition->name);
		json_write_raw(json_key(&batch->files, "files"), "[]");
		json_end_object(&batch->files);
	}
	return ++batch->count == batch->capacity ||
		   (Size) batch->keys.len + batch->objects.len + batch->files.len >=
			   BATCH_BYTES;
}

/* Both move the values into a member of the message. */
static void
take_value(StringInfo out, const char *key, StringInfo value)
{
	json_write_raw(json_key(out, key), value->data);
	resetStringInfo(value);
}

static void
take_list(StringInfo out, const char *key, StringInfo values)
{
	appendStringInfo(json_key(out, key), "[%s]", values->data);
	resetStringInfo(values);
}

Event *
event_batch_take(EventBatch *batch)
{
	const char *type = event_types[KIND_PARTITIONS][batch->action];
	StringInfo out;

	if (batch->count == 0)
		return NULL;
	batch->count = 0;

	out = begin_message(&batch->subject);
	json_write_raw(out, batch->table_members);
	if (batch->action == ACTION_ALTER)
		write_alter_members(out, batch->subject.version, batch->write_id);
	if (is_single_alter(batch))
	{
		take_value(out, "keyValues", &batch->keys);
		take_value(out, "partitionObjBeforeJson", &batch->old_objects);
		take_value(out, "partitionObjAfterJson", &batch->objects);
		return end_message(out, &batch->subject, type);
	}

	take_list(out, "partitions", &batch->keys);
	if (batch->action != ACTION_DROP)
		take_list(out, "partitionListJson", &batch->objects);
	if (batch->action == ACTION_ADD)
		take_list(out, "partitionFiles", &batch->files);
	return end_message(out, &batch->subject,
					   batch->action == ACTION_ALTER ? "ALTER_PARTITIONS" : type);
}

/* With these, an error cannot leak zlib's memory. */
static void *
zlib_alloc(void *unused, unsigned count, unsigned size)
{
	return palloc((Size) count * size);
}

static void
zlib_free(void *unused, void *pointer)
{
	pfree(pointer);
}

char *
event_compress(const char *message)
{
	const char *utf8 = utf8_from_server(message);
	z_stream stream = {.next_in = (Bytef *) unconstify(char *, utf8),
					   .avail_in = strlen(utf8),
					   .zalloc = zlib_alloc,
					   .zfree = zlib_free};
	void *compressed;
	char *encoded;
	int length;

	if (deflateInit2(&stream, GZIP_LEVEL, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, 8,
					 Z_DEFAULT_STRATEGY) != Z_OK)
		elog(ERROR, "could not initialize zlib");
	stream.avail_out = deflateBound(&stream, stream.avail_in);
	stream.next_out = compressed = palloc(stream.avail_out);
	if (deflate(&stream, Z_FINISH) != Z_STREAM_END || deflateEnd(&stream) != Z_OK)
		elog(ERROR, "could not compress an event");

	length = pg_b64_enc_len((int) stream.total_out);
	encoded = palloc0(length + 1);
	if (pg_b64_encode(compressed, (int) stream.total_out, encoded, length) < 0)
		elog(ERROR, "could not encode an event");
	return encoded;
}
