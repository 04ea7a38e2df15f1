/*
 * value.h
 *	  The layout of a stored spec, for the files that write and read one.
 *
 * A value is a format byte, a head that describes the table, and the four regions of
 * SpecRegion.  Consecutive partitions form a block, which is stored column by column,
 * in two parts.  The "keys" hold the partitions' values and names, which is all that
 * a filter or a list of names needs.  The "details" hold everything else.  Each part
 * is a series of sections, which a reader can skip undecoded.  The keys of all blocks
 * are stored together, so that a filter fetches little of a toasted value.  The
 * minimum and maximum value of each key (the block's "bounds") go into the index, so
 * that a filter can skip the whole block.
 *
 * A block does not depend on the spec's root, and refers to descriptors by number.
 * docs/formats.md describes the bytes.
 */
#ifndef SKEWPRUNE_SPEC_VALUE_H
#define SKEWPRUNE_SPEC_VALUE_H

#include "base/bytes.h"
#include "hive/object.h"
#include "spec/spec.h"

/*
 * Format 2 adds the table's parameters, Hive's stubs and compressed parameters
 * of partitions to format 1.  A value with none of them is written in format 1.
 */
#define SPEC_OLDEST_FORMAT 1
#define SPEC_NEWEST_FORMAT 2

/* Names a value in errors. */
#define SPEC_WHAT "partition_spec value"

/* These limit the memory needed to decode one block, even a corrupt one. */
#define BLOCK_MAX_ROWS 1024
#define BLOCK_FULL_PARAMS 32768 /* a block is full once it has this many */
#define MAX_PARTITION_PARAMS 100000
#define BLOCK_MAX_PACKED_BYTES (32 * 1024 * 1024) /* of parameters, uncompressed */

/* Descriptors count from 1. */
#define NO_DESCRIPTOR 0

/* A location is a stored prefix, then one of these, then maybe a slash. */
typedef enum LocationForm
{
	LOCATION_PLAIN,	 /* nothing */
	LOCATION_NAMED,	 /* the partition's name */
	LOCATION_VALUES, /* its escaped values, with slashes between */
	LOCATION_FORMS
} LocationForm;

/* How the value of a parameter is stored. */
typedef enum ParamEncoding
{
	PARAM_AS_TEXT,
	PARAM_AS_NUMBER,
	PARAM_AS_CREATE_TIME /* equal to it, as transient_lastDdlTime usually is */
} ParamEncoding;

/* The flags at the start of a key's bounds. */
#define BOUNDS_DEFAULT 0x01 /* some row has the default partition */
#define BOUNDS_VALUES 0x02	/* some row has a value */
#define BOUNDS_GIVEN 0x04	/* the least and the greatest follow */
#define BOUNDS_UNIFORM 0x08 /* the values sort the same as integers or dates */

typedef enum SpecRegion
{
	REGION_DESCRIPTORS,
	REGION_INDEX, /* each block's row count, sizes and bounds */
	REGION_KEYS,
	REGION_DETAILS,
	SPEC_REGIONS
} SpecRegion;

/*
 * Descriptors are numbered in the order in which partitions first use them.
 * The table's own comes last, unless a partition has it too.
 */
typedef struct SpecHead
{
	int format;
	TableInfo *table;
	SpecKind kind;
	int partition_count;
	int descriptor_count; /* of those that partitions use */
	int table_descriptor;
	int usual_descriptor; /* the one that most partitions have */
	int region_sizes[SPEC_REGIONS];
} SpecHead;

/* The slice of a toasted value that was fetched last. */
typedef struct SpecWindow
{
	MemoryContext context; /* for the slice; the other fields start as zero */
	struct varlena *slice;
	int start;
	int length;
} SpecWindow;

struct Spec
{
	MemoryContext context;
	SpecHead head;
	int encoding; /* as for text_column_read() */

	const char *data; /* NULL if the value is fetched by slices */
	Datum toasted;
	int size;
	int region_starts[SPEC_REGIONS];
	SpecWindow window;		 /* for the head and the descriptors */
	int params_size;		 /* of the table's parameters, until they have been read */
	StringInfo template_key; /* NULL until it is needed */
};

/*
 * column.c.  A column does not record how many cells it has, so its reader must be
 * told.
 */

/* Initialize with zeroes.  It grows in the memory context of its first cell. */
typedef struct IntColumn
{
	int count;
	int64 *cells;
} IntColumn;

extern void int_column_write(StringInfo out, const IntColumn *column);
extern int64 *int_column_read(ByteReader *reader, int count);

/* The same, but an error unless every cell lies between min and max. */
extern int64 *int_column_read_within(ByteReader *reader, int count, int64 min,
									 int64 max);

static inline void
int_column_add(IntColumn *column, int64 value)
{
	*array_push(column->cells, column->count) = value;
}

/*
 * A text column is a dictionary of its distinct texts in byte order, and a
 * code for each cell: 0 for NULL, else the text's position, counted from 1.
 */
typedef struct Text
{
	const char *data; /* ends with a zero byte; first, so that texts sort as strings */
	int length;
	int code; /* used only while a dictionary is sorted */
} Text;

typedef struct TextColumn
{
	int ntexts;
	Text *texts; /* indexed by code */
	int64 *codes;
} TextColumn;

/* Collects the cells of a text column.  Initialize with zeroes. */
typedef struct TextCollector
{
	Dict *dict;
	IntColumn codes; /* by first appearance, not yet by byte order */
	Text latest;
	int latest_code;
} TextCollector;

/* text may be NULL.  Returns the number of bytes that had to be copied. */
extern int text_collector_add(TextCollector *collector, const char *text, int length);
extern TextColumn text_column_write(StringInfo out, const TextCollector *collector);

/*
 * The first leaves the codes, an integer column, unread.  encoding is STORED_ENCODING
 * for a value from this database.  For binary input it is the sender's encoding, and
 * each text is then checked and converted, as by text_import().
 */
#define STORED_ENCODING (-1)

extern TextColumn text_column_read_dictionary(ByteReader *reader, int count,
											  int encoding);
extern TextColumn text_column_read(ByteReader *reader, int count, int encoding);
extern Text text_import(Text text, int encoding);

/*
 * value.c and scan.c
 */

/* The oldest format that can describe this table. */
extern int spec_format_for(const TableInfo *table);

/* NULL if this release reads the format, else a sentence that says so. */
extern const char *spec_format_refusal(int format);
extern void spec_invalid(const char *detail) __attribute__((noreturn));
extern void spec_write_head(StringInfo out, const SpecHead *head);
extern void spec_write_descriptors(StringInfo out, const Dict *descriptors);

/* Some bytes of a region.  They last until the window is used again. */
extern ByteReader spec_read(Spec *spec, SpecWindow *window, SpecRegion region,
							uint64 offset, uint64 length);

/* Decodes a descriptor in the current context; NULL for NO_DESCRIPTOR. */
extern Storage *spec_read_descriptor(Spec *spec, int number);

/* The descriptor number of a spec_scan()'s latest row; needs PARTITION_LOCATION. */
extern int spec_scan_descriptor(const PartitionSource *source);

/*
 * writer.c: making a spec from partitions that come in name order
 */

typedef struct SpecWriter SpecWriter;

/* table must outlast the writer.  If find_root, locations decide the root. */
extern SpecWriter *spec_writer_create(const TableInfo *table, bool find_root);

/* Returns false, and adds nothing, unless the name sorts after all the earlier ones. */
extern bool spec_writer_add(SpecWriter *writer, const Partition *partition);

/* As spec_builder_finish(), but frees the writer. */
extern Datum spec_writer_finish(SpecWriter *writer, SpecKind kind);

/* Gives a spec's partitions to table, and relocates them unless relocator is NULL. */
extern Datum spec_rewrite(Spec *spec, const TableInfo *table, SpecKind kind,
						  Relocator *relocator);

/* Sizes for a memory context that starts small, since there may be thousands. */
#define SPEC_CONTEXT_SIZES 0, ALLOCSET_SMALL_INITSIZE, (1024 * 1024)

/*
 * table.c
 */

/* An error unless a spec can hold this table's names, keys and types. */
extern void spec_check_table(const TableInfo *table);

/* A copy with its names, keys and types in lower case, checked in the same way. */
extern TableInfo *spec_normalize_table(TableInfo table);

/* The length of a location (not NULL) without the directories for its values. */
extern int root_length_above_values(const TableInfo *table, const Partition *partition);

/*
 * common holds the directories that all locations so far have in common, each with its
 * slash.  Its data is NULL before the first.  The root is NULL if there are none.
 */
extern void root_narrow(StringInfo common, const TableInfo *table,
						const Partition *partition);
extern char *root_from_common(StringInfo common);

#endif /* SKEWPRUNE_SPEC_VALUE_H */
