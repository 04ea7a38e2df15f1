/*
 * local_zones.c
 *	  The local back end: finding the rows of many ids in a table that has no index.
 *
 * An import often leaves Hive's tables without their keys.  Reading such a table
 * whole for every batch, or for every Hive table of a report, would take
 * quadratic time.  But rows lie roughly in the order of their ids, so once a
 * table has been read a few times, one more pass notes each block's "zone": the
 * least and the greatest id in it.  Later queries visit only the blocks whose
 * zones hold an id that they want, as they would with a BRIN index.
 *
 * A row stays in its block for as long as a snapshot sees it, so the zones hold
 * for as long as the snapshot does.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_am.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "metastore/local.h"

/* Noting the zones costs about as much as this many full scans, so wait for those. */
#define READINGS_WITHOUT_ZONES 2

/* A smaller table is read as quickly as it is searched. */
#define MIN_ZONED_BLOCKS 16

/* Reading this many unwanted blocks is cheaper than starting another scan. */
#define MAX_BLOCK_GAP 2

/* low is above high if the block has no rows. */
typedef struct Zone
{
	int64 low;
	int64 high;
} Zone;

/*
 * Enough to tell snapshots apart.  While xmax is the same, transactions can only
 * leave a snapshot's lists, so it is enough to compare the lists' lengths.
 */
typedef struct SnapshotMark
{
	TransactionId xmin;
	TransactionId xmax;
	uint32 running;
	uint32 subtransactions;
	CommandId command;
} SnapshotMark;

typedef struct ZoneMap
{
	SnapshotMark snapshot;
	int readings;
	BlockNumber nblocks;
	Zone *zones; /* one for each block; NULL if they are not known */
} ZoneMap;

static SnapshotMark
mark_snapshot(void)
{
	Snapshot snapshot = GetActiveSnapshot();

	return (SnapshotMark){snapshot->xmin, snapshot->xmax, snapshot->xcnt,
						  snapshot->subxcnt, snapshot->curcid};
}

/* The table's size, or 0 if we cannot ask for its rows by ctid. */
static BlockNumber
addressable_blocks(Metastore *metastore, const char *name)
{
	Relation table =
		relation_open(metastore_relation(metastore, name), AccessShareLock);
	BlockNumber nblocks = 0;

	if (table->rd_rel->relam == HEAP_TABLE_AM_OID && !table->rd_rel->relhassubclass &&
		table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE &&
		metastore_describe(metastore, name, false)->is_readable)
		nblocks = RelationGetNumberOfBlocks(table);
	relation_close(table, NoLock);
	return nblocks;
}

static bool
widen_zone(TupleTableSlot *row, void *state)
{
	ZoneMap *map = state;
	BlockNumber block =
		ItemPointerGetBlockNumber((ItemPointer) DatumGetPointer(row->tts_values[0]));
	int64 id = query_number(row, 1);

	if (block >= map->nblocks)
		elog(ERROR, "visible row lies beyond the end of its table");
	if (id != NULL_NUMBER)
		map->zones[block] =
			(Zone){Min(map->zones[block].low, id), Max(map->zones[block].high, id)};
	return true;
}

static void
note_zones(Metastore *metastore, const char *table, const char *column, ZoneMap *map)
{
	ReadQuery query = {psprintf("SELECT ctid, {%s.%s} FROM {%s}", table, column, table),
					   PLAN_FREELY};
	ZoneMap filled = *map; /* so that an error leaves no map half made */

	filled.nblocks = addressable_blocks(metastore, table);
	if (filled.nblocks < MIN_ZONED_BLOCKS)
		return;
	filled.zones = MemoryContextAllocHuge(metastore->context,
										  (Size) filled.nblocks * sizeof(Zone));
	for (BlockNumber block = 0; block < filled.nblocks; block++)
		filled.zones[block] = (Zone){PG_INT64_MAX, PG_INT64_MIN};
	query_run(metastore, &query, widen_zone, &filled);
	*map = filled;
}

/* What is known of the column under the active snapshot. */
static ZoneMap *
find_map(Metastore *metastore, const char *table, const char *column)
{
	Dict *maps = ((LocalMetastore *) metastore)->zone_maps;
	char *key = psprintf("%s %s", table, column);
	ZoneMap *map = dict_get(maps, key);
	SnapshotMark snapshot = mark_snapshot();

	if (map == NULL)
		map = dict_put(maps, key,
					   MemoryContextAllocZero(metastore->context, sizeof(ZoneMap)));
	if (memcmp(&map->snapshot, &snapshot, sizeof(snapshot)) != 0)
	{
		if (map->zones != NULL)
			pfree(map->zones);
		*map = (ZoneMap){snapshot};
	}
	if (map->readings <= READINGS_WITHOUT_ZONES &&
		map->readings++ == READINGS_WITHOUT_ZONES)
		note_zones(metastore, table, column, map);
	return map;
}

static bool
holds_any(Zone zone, IdList ids)
{
	int position = numbers_search(ids.items, ids.count, zone.low);

	return position < ids.count && ids.items[position] <= zone.high;
}

bool
local_locate_blocks(Metastore *metastore, IdFilter filter, Runs *runs)
{
	const ZoneMap *map = find_map(metastore, filter.table, filter.column);
	BlockNumber wanted = 0;

	for (BlockNumber block = 0; map->zones != NULL && block < map->nblocks; block++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!holds_any(map->zones[block], filter.ids))
			continue;
		if (++wanted > map->nblocks / 2)
			return false;
		runs_add(runs, block, MAX_BLOCK_GAP);
	}
	return map->zones != NULL;
}
