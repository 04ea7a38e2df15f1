/*
 * complete.c
 *	  What Hive needs to be told, where Glue lets an object say nothing.
 *
 * Hive reads a table through three classes: an input format, an output format and a
 * serde.  Glue asks for none of them.  A wrong class reads the files wrongly without an
 * error, so we add only those that follow from the ones that are named, or from the
 * parameter "classification".  If they do not settle the format, the object is refused.
 */
#include "postgres.h"

#include "base/chars.h"
#include "glue/glue.h"
#include "hive/engine.h"
#include "hive/table_kind.h"

#define NO_FORMAT "It does not name both an input format and a serde, and "

#define HADOOP "org.apache.hadoop."
#define TEXT_SERDE HADOOP "hive.serde2.lazy.LazySimpleSerDe"

/*
 * The classifications that Hive can read.  The other two classes follow from the serde.
 * They are in order, as Params.  This JSON serde comes with every Hive, and Trino and
 * Athena know it too.
 */
static KeyValue serdes[] = {
	{"avro", HADOOP "hive.serde2.avro.AvroSerDe"},
	{"csv", TEXT_SERDE},
	{"json", "org.apache.hive.hcatalog.data.JsonSerDe"},
	{"orc", HADOOP "hive.ql.io.orc.OrcSerde"},
	{"parquet", HADOOP "hive.ql.io.parquet.serde.ParquetHiveSerDe"}};

/*
 * What Iceberg and Spark record for a table that they read through its parameters.
 * Iceberg's formats are abstract classes, so that nothing else can read the table.
 */
static const StorageFields iceberg_stub = {
	.input_format = HADOOP "mapred.FileInputFormat",
	.output_format = HADOOP "mapred.FileOutputFormat",
	.serde.library = TEXT_SERDE};
static const StorageFields spark_stub = {
	.input_format = HADOOP "mapred.SequenceFileInputFormat",
	.output_format = HADOOP "hive.ql.io.HiveSequenceFileOutputFormat",
	.serde.library = TEXT_SERDE};

static bool
is_blank(const char *text)
{
	return text == NULL || text[0] == '\0';
}

/* A crawler's finding, from the object's parameters or its descriptor's; or NULL. */
static const char *
crawled(const StorageFields *fields, Params params, const char *key)
{
	const char *value = params_get(params, key);

	if (is_blank(value))
		value = params_get(fields->params, key);
	return is_blank(value) ? NULL : value;
}

/* Gives the descriptor those of the model's classes that it leaves out. */
static void
add_classes(StorageFields *fields, const StorageFields *model)
{
	if (is_blank(fields->input_format))
		fields->input_format = model->input_format;
	if (is_blank(fields->output_format) &&
		chars_equal(fields->input_format, model->input_format))
		fields->output_format = model->output_format;
	if (is_blank(fields->serde.library))
		fields->serde.library = model->serde.library;
}

/* The classes that go with these, which may be blank.  The default is text. */
static StorageFields
usual_classes(const char *input_format, const char *serde)
{
	StorageFields classes = {.input_format =
								 is_blank(input_format) ? NULL : input_format,
							 .serde.library = is_blank(serde) ? NULL : serde};

	file_format_complete(&classes, NULL);
	return classes;
}

/* Tells Hive's text serde how a CSV file is laid out.  Returns a refusal, or NULL. */
static const char *
describe_csv(StorageFields *fields, Params params)
{
	const char *const header_key = "skip.header.line.count";
	const char *header = crawled(fields, params, header_key);
	const char *delimiter = crawled(fields, params, "delimiter");
	const char *quoted = crawled(fields, params, "areColumnsQuoted");
	Params *serde = &fields->serde.params;

	if (quoted != NULL && !chars_same_name(quoted, "false"))
		return NO_FORMAT "its CSV files have quoted columns. Set them in Glue.";
	if (params_get(*serde, "field.delim") == NULL)
	{
		/* The serde takes one byte, and reads a digit as the number of a byte. */
		if (delimiter == NULL || strlen(delimiter) != 1 ||
			IS_HIGHBIT_SET(delimiter[0]) || isdigit((unsigned char) delimiter[0]))
			return NO_FORMAT
				"its CSV files have no delimiter that Hive can use. Set them in Glue.";
		*serde = params_with(*serde, "field.delim", delimiter);
	}
	if (header != NULL && params_get(*serde, header_key) == NULL)
		*serde = params_with(*serde, header_key, header);
	return NULL;
}

/* Is the first either left out, or the same as the second? */
static bool
agrees(const char *own, const char *other)
{
	return is_blank(own) || chars_equal(own, other);
}

/* Adds the classes that an ordinary descriptor lacks.  Returns a refusal, or NULL. */
static const char *
complete_format(StorageFields *fields, Params params)
{
	const char *classification = crawled(fields, params, "classification");
	StorageFields usual = usual_classes(fields->input_format, fields->serde.library);
	const char *implied =
		file_format_name((Params){0}, usual.input_format, usual.serde.library);
	const char *name = classification != NULL ? chars_lower(classification) : implied;
	const char *serde = params_get((Params){lengthof(serdes), serdes}, name);

	/* These two say how the files are read. */
	if (!is_blank(fields->input_format) && !is_blank(fields->serde.library))
	{
		usual = usual_classes(NULL, fields->serde.library);
		add_classes(fields, &usual);
		return NULL;
	}
	if (serde == NULL && classification == NULL)
		return NO_FORMAT "it has no classification. Set them in Glue.";

	/* With a path, the records are not one to a line, as Hive needs them. */
	usual = usual_classes(NULL, serde);
	if (serde == NULL || crawled(fields, params, "jsonPath") != NULL ||
		!agrees(fields->input_format, usual.input_format) ||
		!agrees(fields->output_format, usual.output_format) ||
		(!agrees(fields->serde.library, serde) && strcmp(implied, name) != 0))
		return psprintf(
			NO_FORMAT
			"its classification \"%s\" does not settle them. Set them in Glue.",
			chars_excerpt(name));
	add_classes(fields, &usual);
	return strcmp(fields->serde.library, TEXT_SERDE) == 0 ? describe_csv(fields, params)
														  : NULL;
}

/* Gives a partition the classes that it lacks, with the parameters that they need. */
static void
inherit_format(StorageFields *fields, const TableInfo *table)
{
	StorageFields model = storage_resolve(table->storage, table->root);
	bool is_readable =
		!is_blank(fields->input_format) && !is_blank(fields->serde.library);

	for (int i = 0; i < model.serde.params.count && !is_readable; i++)
	{
		KeyValue param = model.serde.params.items[i];

		if (params_find(fields->serde.params, param.key) == NULL)
			fields->serde.params =
				params_with(fields->serde.params, param.key, param.value);
	}
	add_classes(fields, &model);
}

const char *
glue_complete_partition(Partition *partition, const TableInfo *table)
{
	static const char *const findings[] = {"classification", "delimiter", "jsonPath",
										   "areColumnsQuoted",
										   "skip.header.line.count"};
	const StorageFields *own = &partition->storage->fields;
	const StorageFields *model = table->storage != NULL ? &table->storage->fields : own;
	const char *refusal = NULL;
	StorageFields fields;
	bool is_like_table;

	if (!is_blank(own->input_format) && !is_blank(own->output_format) &&
		!is_blank(own->serde.library))
		return NULL;
	fields = storage_resolve(partition->storage, partition->location);
	is_like_table = agrees(own->input_format, model->input_format) &&
					agrees(own->output_format, model->output_format) &&
					agrees(own->serde.library, model->serde.library);
	for (size_t i = 0; i < lengthof(findings); i++)
		is_like_table &= agrees(crawled(own, partition->params, findings[i]),
								crawled(model, table->params, findings[i]));

	if (is_like_table)
		inherit_format(&fields, table);
	else
		refusal = complete_format(&fields, partition->params);
	fields.is_verbatim = true;
	partition->storage = storage_from_fields(&fields, partition->location);
	return refusal;
}

/* Gives a table's descriptor its classes.  Returns a refusal, or NULL. */
static const char *
complete_descriptor(GlueObject *table)
{
	StorageFields *fields = &table->fields;
	TableKinds kinds = table_classify(table->type, table->params, fields->input_format,
									  fields->serde.library);

	/* The writer must add no classes of its own. */
	fields->is_verbatim = true;

	/* Athena needs only one mark on a Delta table.  Spark and Trino need these two. */
	if ((kinds & (TABLE_IS_DELTA | TABLE_IS_SYMLINK | TABLE_NEEDS_NO_LOCATION)) ==
		TABLE_IS_DELTA)
	{
		if (params_get(table->params, PROVIDER_PARAM) == NULL)
			table->params = params_with(table->params, PROVIDER_PARAM, "delta");
		if (params_get(fields->serde.params, SERDE_PATH_PARAM) == NULL)
			fields->serde.params =
				params_with(fields->serde.params, SERDE_PATH_PARAM, table->location);
	}

	/* A view's location means nothing to Glue, while Hive deletes it with the view. */
	if (kinds & TABLE_IS_VIEW)
		table->location = NULL;
	else if (kinds & TABLE_IS_ICEBERG)
		add_classes(fields, &iceberg_stub);
	else if (engine_spark_provider(table->params) != NULL)
		add_classes(fields, &spark_stub);
	else if (!(kinds & (TABLE_IS_OPEN_FORMAT | TABLE_NEEDS_NO_LOCATION)))
		return complete_format(fields, table->params);
	return NULL;
}

const char *
glue_complete_table(GlueObject *table)
{
	const char *external = params_get(table->params, "EXTERNAL");
	const char *type = !is_blank(table->type)	 ? chars_upper(table->type)
					   : !is_blank(table->query) ? "VIRTUAL_VIEW"
												 : "EXTERNAL_TABLE";

	if (strcmp(type, "GOVERNED") == 0)
		return "It is a governed table: only Lake Formation knows which files belong to it.";

	/*
	 * Glue takes any text for a type, and Athena drops no files of such a table.  Hive
	 * does, whatever the type, unless it finds the parameter.
	 */
	if (strcmp(type, "MANAGED_TABLE") != 0 &&
		(table_classify(type, (Params){0}, NULL, NULL) & ~TABLE_OWNS_DATA) == 0)
	{
		type = "EXTERNAL_TABLE";
		if (external == NULL || !chars_same_name(external, "TRUE"))
			table->params = params_with(table->params, "EXTERNAL", "TRUE");
	}
	table->type = type;
	return table->has_descriptor ? complete_descriptor(table) : NULL;
}
