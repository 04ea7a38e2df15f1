/*
 * type.h
 *	  Hive's primitive types.
 */
#ifndef SKEWPRUNE_TYPE_H
#define SKEWPRUNE_TYPE_H

typedef enum HiveTypeKind
{
	HIVE_BOOLEAN,
	HIVE_TINYINT,
	HIVE_SMALLINT,
	HIVE_INT,
	HIVE_BIGINT,
	HIVE_DECIMAL,
	HIVE_FLOAT,
	HIVE_DOUBLE,
	HIVE_STRING,
	HIVE_VARCHAR,
	HIVE_CHAR,
	HIVE_BINARY,
	HIVE_DATE,
	HIVE_TIMESTAMP,
	HIVE_OPAQUE /* a type whose values we do not interpret */
} HiveTypeKind;

typedef struct HiveType
{
	HiveTypeKind kind;
	int32 length; /* of char and varchar; the precision of decimal */
	int32 scale;
} HiveType;

/* Reads a type's name, in any letter case.  An unknown one is HIVE_OPAQUE. */
extern HiveType hive_type_parse(const char *name);

/* For a name that a user gave: an error unless Hive has such a primitive. */
extern void hive_type_check(const char *name);

/* The value as Hive would print it; NULL if text is no value of the type. */
extern char *hive_type_respell(HiveType type, const char *text);

#endif /* SKEWPRUNE_TYPE_H */
