EXTENSION = skewprune
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(dir $(firstword $(MAKEFILE_LIST)))skewprune.control)
SOURCE_DIR := $(dir $(firstword $(MAKEFILE_LIST)))

MODULE_big = skewprune
OBJS = $(patsubst $(SOURCE_DIR)%.c,%.o,$(sort $(wildcard $(SOURCE_DIR)src/*/*.c)))
DATA_built = sql/extension/skewprune--$(EXTVERSION).sql
PG_CPPFLAGS = -I$(SOURCE_DIR)src

REGRESS = $(basename $(notdir $(sort $(wildcard $(SOURCE_DIR)sql/*.sql))))
REGRESS_OPTS = --load-extension=skewprune --encoding=UTF8 --no-locale

# These goals do their own set-up, so they must work before PGXS is installed.
TASKS = demo psql test test-hive test-sanitize test-versions fuzz bench coverage \
	lint format dist deb
.PHONY: $(TASKS)

ifneq ($(filter-out $(TASKS),$(or $(MAKECMDGOALS),all)),)
PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# Calls within the library must not bind to a like-named symbol of the server.
ifeq ($(PORTNAME),linux)
SHLIB_LINK += -Wl,-Bsymbolic-functions
endif

$(OBJS) $(OBJS:.o=.bc): $(wildcard $(SOURCE_DIR)src/*/*.h)

$(DATA_built): $(sort $(wildcard sql/extension/parts/*.sql))
	cat $^ > $@
endif

$(TASKS):
	@scripts/$@
