# make            builds build/aiload and installs nothing
# make demo       installs what is missing, builds, and runs a quick ladder
# make install    honours PREFIX and DESTDIR
# tests/rules.mk has the targets for testing, linting and benchmarks.

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g

LIBRARIES := liburing libxml-2.0 libzstd numa json-c smartcols mount blkid libxxhash
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
            -Wmissing-prototypes -Wvla -Wundef -Wno-format-nonliteral
includes_of = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(1) 2>/dev/null))
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread -iquote . \
              $(call includes_of,$(LIBRARIES))
LIBS := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) -lm -pthread
COMPILE = $(CC) $(BASE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(EXTRA_FLAGS)
LINK = $(CC) $(CFLAGS) $(EXTRA_FLAGS) $(LDFLAGS)
# A fresh make, which sees the packages that were just installed.
REMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

SOURCES := $(sort $(wildcard config/*.c workloads/*.c reports/*.c engine/*.c engine/*/*.c))
CLI_SOURCES := $(filter engine/cli/%,$(SOURCES))
CORE_SOURCES := $(filter-out $(CLI_SOURCES),$(SOURCES))
SCHEMAS := $(sort $(wildcard workloads/*.xsd reports/*.xsd))
EMBEDDED := $(sort $(wildcard workloads/*.xml reports/*.css)) $(SCHEMAS)
objects_of = $(patsubst %.c,$(BUILD)/%.o,$(1))

.PHONY: all libraries demo install uninstall clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/aiload

$(BUILD)/aiload: $(call objects_of,$(CLI_SOURCES)) $(BUILD)/libaiload.a
	$(LINK) -o $@ $^ $(LIBS)

$(BUILD)/libaiload.a: $(call objects_of,$(CORE_SOURCES)) $(BUILD)/embedded_files.o
	@$(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/%.o: %.c | libraries
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/embedded_files.o: $(EMBEDDED) config/setup/embed config/embedded.h
	@mkdir -p $(@D)
	config/setup/embed $(EMBEDDED) >$(@:.o=.c)
	$(COMPILE) -c -o $@ $(@:.o=.c)

libraries:
	@pkg-config --print-errors --short-errors --exists $(LIBRARIES) || \
	  { echo 'Libraries are missing. config/setup/packages build installs them, as does make demo.'; exit 1; }

demo:
	@config/setup/packages build
	@echo 'Building aiload'
	@$(REMAKE) -s all
	@config/setup/demo $(BUILD)/aiload $(BUILD)

SHARE = $(DESTDIR)$(PREFIX)/share

install: all
	install -D -m 755 $(BUILD)/aiload "$(DESTDIR)$(PREFIX)/bin/aiload"
	install -D -m 644 -t "$(SHARE)/aiload/schemas" $(SCHEMAS)
	install -D -m 644 -t "$(SHARE)/aiload/examples" config/examples/* workloads/*.xml

uninstall:
	$(RM) -r "$(DESTDIR)$(PREFIX)/bin/aiload" "$(SHARE)/aiload"

clean:
	$(RM) -r $(BUILD)

include tests/rules.mk
-include $(shell find $(BUILD)/config $(BUILD)/workloads $(BUILD)/reports $(BUILD)/engine $(BUILD)/tests -name '*.d' 2>/dev/null)
