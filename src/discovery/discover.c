/*
 * discover.c
 *	  Making a spec from the paths below a table's root.
 *
 * A listing names many files for each partition, so all that is kept is the set
 * of partition directories.  A path in a known directory costs one look-up and
 * is not parsed again.
 */
#include "postgres.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/acl.h"

#include "base/chars.h"
#include "discovery/discovery.h"
#include "hive/path.h"

struct Discovery
{
	MemoryContext context;
	Layout layout;
	const Storage *storage; /* for every partition; may be NULL */
	Dict *directories;		/* of partitions, relative to the root */
	int64 ninvalid;
	const char *first_invalid;
	const char *first_reason;
	const char *first_outside;
	bool any_inside;
	const char *local_root; /* where the root is on this server, if we look there */
};

Discovery *
discovery_create(Spec *template, const char *style)
{
	return make_struct(
		Discovery, CurrentMemoryContext, layout_make(spec_table(template), style),
		storage_for_new_partition(spec_template_storage(template)), dict_create());
}

static void
reject_path(Discovery *discovery, const char *path, const char *reason)
{
	if (discovery->ninvalid++ > 0)
		return;
	discovery->first_invalid = MemoryContextStrdup(discovery->context, path);
	discovery->first_reason = MemoryContextStrdup(discovery->context, reason);
}

PathStatus
discovery_add(Discovery *discovery, const char *path)
{
	const char *relative = layout_relative(&discovery->layout, path);
	PathClass class;
	PathStatus status;
	int length;

	if (relative == NULL)
	{
		if (discovery->first_outside == NULL)
			discovery->first_outside = MemoryContextStrdup(discovery->context, path);
		return PATH_OUTSIDE;
	}
	discovery->any_inside = true;

	length = layout_directory_length(&discovery->layout, relative);
	if (length >= 0 && dict_find(discovery->directories, relative, length) >= 0)
		return PATH_PARTITION;

	status = layout_classify(&discovery->layout, relative, &class);
	if (status == PATH_INVALID)
		reject_path(discovery, path, class.reason);
	else if (status == PATH_PARTITION && dict_add(discovery->directories, relative,
												  length, NULL) >= MAX_SPEC_PARTITIONS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a partition spec can hold at most %d partitions",
					   MAX_SPEC_PARTITIONS),
				errhint("Take one subdirectory at a time."));
	return status;
}

/* Warns of invalid paths, and if no path lay under the root. */
static void
warn_of_omissions(const Discovery *discovery)
{
	if (discovery->ninvalid > 0)
		ereport(WARNING,
				errmsg_plural("left out %lld invalid path: \"%s\"",
							  "left out %lld invalid paths, the first being \"%s\"",
							  discovery->ninvalid, (long long) discovery->ninvalid,
							  discovery->first_invalid),
				errdetail("Reason: %s.", discovery->first_reason),
				errhint("classify_path() gives the reason for any path."));

	/* Some paths outside the root are normal.  If all are, the root is likely wrong. */
	if (discovery->first_outside != NULL && !discovery->any_inside)
		ereport(
			WARNING,
			errmsg("no path lies under the table's root \"%s\"",
				   discovery->layout.table->root),
			errdetail("The first path is \"%s\".", discovery->first_outside),
			errhint(
				"The argument \"base\" of read_listing() supplies a missing scheme, host or bucket."));
}

/*
 * Raises an error if another directory has the same values as this one.
 *
 * Of two such directories at least one is not spelled as the layout would spell
 * it, so only those need a look-up, and a place in respellings: a map from the
 * proper spelling to the one that was found.
 */
static void
refuse_duplicate(const Discovery *discovery, Dict *respellings, const char *directory,
				 const Partition *partition)
{
	const TableInfo *table = discovery->layout.table;
	const char *proper = discovery->layout.is_positional
							 ? name_make(NULL, partition->values, table->nkeys)
							 : partition->name;
	const char *twin;

	if (strcmp(proper, directory) == 0)
		return;

	twin = dict_has_string(discovery->directories, proper)
			   ? proper
			   : dict_get(respellings, proper);
	if (twin == NULL)
	{
		dict_put(respellings, proper, unconstify(char *, directory));
		return;
	}
	ereport(ERROR, errcode(ERRCODE_UNIQUE_VIOLATION),
			errmsg("two directories hold partition \"%s\"", partition->name),
			errdetail("They are \"%s\" and \"%s\".",
					  layout_location(&discovery->layout, twin, strlen(twin)),
					  partition->location),
			errhint("Merge them, or leave one out."));
}

Datum
discovery_finish(const Discovery *discovery)
{
	const Layout *layout = &discovery->layout;
	SpecBuilder *builder = spec_builder_create(layout->table);
	Dict *respellings = dict_create();
	const char *first_padded = NULL;
	int npadded = 0;
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext scratch = scratch_begin();

	for (int i = 0; i < dict_count(discovery->directories); i++)
	{
		int length;
		const char *directory = dict_key(discovery->directories, i, &length);
		Partition partition = {.storage = discovery->storage, .write_id = NO_WRITE_ID};
		PathClass class;
		bool is_padded = false;

		CHECK_FOR_INTERRUPTS();
		layout_classify(layout, psprintf("%s/", directory), &class);
		partition.values = class.values;
		partition.name =
			name_make(layout->table->key_names, class.values, layout->table->nkeys);
		partition.location = layout_location(layout, directory, length);
		refuse_duplicate(discovery, respellings, directory, &partition);
		for (int key = 0; key < layout->table->nkeys; key++)
			is_padded |=
				class.values[key] != NULL && name_ends_in_blank(class.values[key]);
		if (is_padded && npadded++ == 0)
			first_padded = MemoryContextStrdup(caller, partition.location);
		spec_builder_add(builder, &partition);
		MemoryContextReset(scratch);
	}
	scratch_end(scratch);

	warn_of_omissions(discovery);
	if (npadded > 0)
		ereport(
			WARNING,
			errmsg_plural(
				"%d partition has a value that ends in a blank: \"%s\"",
				"%d partitions have a value that ends in a blank, the first being \"%s\"",
				npadded, npadded, first_padded),
			errdetail("The blank is kept as part of the value."),
			errhint(
				"If the directory's name has none, remove the padding from the listing."));
	return spec_builder_finish(builder, SPEC_DIRECTORY);
}

/*
 * Finding partitions in the server's own file system
 *
 * We descend one level for each partition key.  We never open a partition's own
 * directory, a hidden one or an invalid one, and follow no symbolic link below the
 * root.  Someone could replace a directory by a link after we have listed it, so
 * on opening a directory we check that it is still the same inode.
 *
 * A directory is read to its end and closed before any child is opened, because
 * the server allows a backend only a few open directories.
 */

/* A directory that is yet to be read. */
typedef struct Directory
{
	const char *relative; /* empty, or with a closing slash */
	dev_t device;
	ino_t inode;
} Directory;

/* The absolute path that a location stands for on this server, or NULL. */
static const char *
local_path(const char *location)
{
	static const char *const prefixes[] = {"file://localhost", "file://", "file:", ""};

	for (int i = 0; i < lengthof(prefixes); i++)
	{
		size_t length = strlen(prefixes[i]);

		if (pg_strncasecmp(location, prefixes[i], length) == 0)
			return location[length] == '/' ? location + length : NULL;
	}
	return NULL;
}

static void __attribute__((noreturn))
report_file_error(const Discovery *discovery, const char *relative)
{
	ereport(ERROR, errcode_for_file_access(),
			errmsg("could not read directory \"%s\": %m",
				   path_below(discovery->local_root, relative)));
}

/* Opens a directory, and checks that it is the inode that its parent listed. */
static DIR *
open_directory(const Discovery *discovery, Directory directory)
{
	const char *path = path_below(discovery->local_root, directory.relative);
	DIR *stream = AllocateDir(utf8_from_server(path));
	struct stat status;

	if (stream == NULL || fstat(dirfd(stream), &status) != 0)
		report_file_error(discovery, directory.relative);
	if (status.st_dev != directory.device || status.st_ino != directory.inode)
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("directory \"%s\" was replaced while it was being read", path));
	return stream;
}

/* Adds a path, unless it has a fault.  Returns whether we must descend into it. */
static bool
add_relative(Discovery *discovery, const char *relative, const char *fault)
{
	const char *path = layout_location(&discovery->layout, relative, strlen(relative));
	PathClass class;

	if (fault == NULL)
		return discovery_add(discovery, path) == PATH_ABOVE;
	if (layout_classify(&discovery->layout, relative, &class) != PATH_HIDDEN)
		reject_path(discovery, path, fault);
	return false;
}

/* Adds one entry.  Returns its relative path if we must descend into it. */
static const char *
add_entry(Discovery *discovery, const char *parent, const char *raw_name, mode_t mode)
{
	char *name = utf8_to_server(raw_name, strlen(raw_name));
	const char *fault = S_ISLNK(mode)  ? "symbolic links are not followed"
						: name == NULL ? "the name is not UTF-8"
									   : NULL;
	const char *relative;

	if (name == NULL)
	{
		for (char *p = name = pstrdup(raw_name); *p != '\0'; p++)
			*p = IS_HIGHBIT_SET(*p) ? '?' : *p;
	}
	relative =
		psprintf("%s%s%s", parent, name, S_ISDIR(mode) || S_ISLNK(mode) ? "/" : "");
	return add_relative(discovery, relative, fault) ? relative : NULL;
}

/* Adds the entries of a directory, and then those of its children. */
static void
descend(Discovery *discovery, Directory directory)
{
	MemoryContext context = scratch_begin();
	MemoryContext scratch = context_create("skewprune directory entry");
	const char *path = path_below(discovery->local_root, directory.relative);
	DIR *stream = open_directory(discovery, directory);
	List *children = NIL;
	struct dirent *entry;

	check_stack_depth();
	while ((entry = ReadDir(stream, path)) != NULL)
	{
		const char *child;
		struct stat status;

		CHECK_FOR_INTERRUPTS();
		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
			continue;
		if (fstatat(dirfd(stream), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
		{
			/* Running jobs remove their staging directories at any time. */
			if (errno == ENOENT)
				continue;
			report_file_error(discovery, directory.relative);
		}

		MemoryContextSwitchTo(scratch);
		child = add_entry(discovery, directory.relative, entry->d_name, status.st_mode);
		MemoryContextSwitchTo(context);
		if (child != NULL)
			children = lappend(children, make_struct(Directory, pstrdup(child),
													 status.st_dev, status.st_ino));
		MemoryContextReset(scratch);
	}
	FreeDir(stream);
	foreach_ptr(Directory, child, children)
		descend(discovery, *child);
	scratch_end(context);
}

static void __attribute__((noreturn))
refuse_subdirectory(const char *subdirectory, const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("subdirectory \"%s\" may lead out of the table's root",
				   chars_excerpt(subdirectory)),
			errdetail_internal("%s", detail));
}

/* Finds the subdirectory one name at a time, so that it cannot lead out of the root. */
static Directory
find_start(const Discovery *discovery, const char *subdirectory)
{
	Directory directory;
	struct stat status;

	if (subdirectory[0] == '/')
		refuse_subdirectory(subdirectory, "It must be relative to the root.");
	if (strstr(psprintf("/%s/", subdirectory), "/../") != NULL)
		refuse_subdirectory(subdirectory, "It holds \"..\".");
	if (stat(utf8_from_server(discovery->local_root), &status) != 0)
		report_file_error(discovery, "");
	directory = (Directory){"", status.st_dev, status.st_ino};

	for (const char *p = subdirectory; *p != '\0'; p += strspn(p, "/"))
	{
		const char *name = pnstrdup(p, strcspn(p, "/"));
		const char *relative = psprintf("%s%s/", directory.relative, name);
		DIR *stream;

		p += strlen(name);
		if (strcmp(name, ".") == 0)
			continue;
		stream = open_directory(discovery, directory);
		if (fstatat(dirfd(stream), utf8_from_server(name), &status,
					AT_SYMLINK_NOFOLLOW) != 0)
			report_file_error(discovery, relative);
		FreeDir(stream);
		if (S_ISLNK(status.st_mode))
			refuse_subdirectory(subdirectory, "It passes through a symbolic link.");
		errno = ENOTDIR;
		if (!S_ISDIR(status.st_mode))
			report_file_error(discovery, relative);
		directory = (Directory){relative, status.st_dev, status.st_ino};
	}
	return directory;
}

void
discovery_scan(Discovery *discovery, const char *subdirectory, const char *mount)
{
	const char *root = discovery->layout.table->root;
	Directory start;

	if (!has_privs_of_role(GetUserId(), ROLE_PG_READ_SERVER_FILES))
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("permission denied to read the server's directories"),
			errdetail(
				"Only roles with the privileges of \"pg_read_server_files\" may do that."),
			errhint("Anyone can pass a listing to directory_spec_agg()."));

	discovery->local_root = local_path(mount != NULL ? mount : root);
	if (discovery->local_root == NULL && mount != NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("mount \"%s\" is not an absolute local path", chars_excerpt(mount)));
	if (discovery->local_root == NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("root \"%s\" is not in this server's file system", root),
			errhint(
				"Say where it is mounted with \"mount\", or pass a listing to directory_spec_agg()."));

	start = find_start(discovery, subdirectory);
	if (add_relative(discovery, start.relative, NULL))
		descend(discovery, start);
}
