# SPDX-License-Identifier: GPL-2.0-only OR MIT
# `make install` and `make uninstall`. With DESTDIR they only copy and delete files there.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
# spctl finds this from its own folder.
LIBEXECDIR := $(dir $(BINDIR:/=))libexec/stackpulse
DOCDIR := $(DATADIR)/doc/stackpulse
ZSHDIR ?= $(DATADIR)/zsh/site-functions
SYSCONFDIR ?= $(if $(filter /usr,$(PREFIX)),,$(PREFIX))/etc
UNITDIR ?= $(PREFIX)/lib/systemd/system
SERVICE_SETTINGS = $(DESTDIR)$(SYSCONFDIR)/default/stackpulse

# DKMS and Debian's kernel packages look here, whatever PREFIX is.
DKMS_SOURCES := /usr/src/stackpulse-$(VERSION)
KERNEL_HOOKS := /etc/kernel/postinst.d/stackpulse /etc/kernel/header_postinst.d/stackpulse

HEADERS := $(wildcard include/stackpulse/*.h)
PAGES := $(wildcard README.md CONTRIBUTING.md docs/*.md docs/*.png docs/*/*.md)
MANUALS := $(wildcard man/*.[1-8])
manual_path = $(MANDIR)/man$(subst .,,$(suffix $(1)))/$(notdir $(1))

# $(call install_template,SOURCE,TARGET)
define install_template
sed -e 's|@VERSION@|$(VERSION)|; s|@LIB_PACKAGES@|$(LIB_PACKAGES)|; s|@PREFIX@|$(PREFIX)|' \
	-e 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@DOCDIR@|$(DOCDIR)|' \
	-e 's|@BINDIR@|$(BINDIR)|; s|@SYSCONFDIR@|$(SYSCONFDIR)|' \
	-e 's|@LABELS_EXPORTS@|$(LABELS_EXPORTS)|; s|@TRACE_EXPORTS@|$(TRACE_EXPORTS)|' $(1) | \
	install -D -m 644 /dev/stdin "$(DESTDIR)$(2)"

endef

# $(call install_library,NAME,SONAME,SOURCE FOLDER)
define install_library
install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/$(1).a
install -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/$(1).so.$(VERSION)
ln -sf $(1).so.$(VERSION) "$(DESTDIR)$(LIBDIR)/$(2)"
ln -sf $(2) "$(DESTDIR)$(LIBDIR)/$(1).so"
@$(call install_template,$(3)/$(1).pc.in,$(LIBDIR)/pkgconfig/$(1).pc)
endef

library_files = $(foreach file,$(1).a $(1).so* pkgconfig/$(1).pc,"$(DESTDIR)$(LIBDIR)"/$(file))

# A PREFIX of one's own needs no root, and is not in the loader's cache.
refresh_loader = $(if $(DESTDIR),,if [ "$$(id -u)" = 0 ]; then /sbin/ldconfig; fi)

.PHONY: install install-user install-module check-install
install: install-module install-user

check-install:
	$(if $(DESTDIR),,@scripts/package/dkms-module check)

install-user: $(BUILD)/spctl $(SHARED_LIBRARY) $(BUILD)/libstackpulse.a
	install -D -t "$(DESTDIR)$(BINDIR)" $(BUILD)/spctl
	install -D -t "$(DESTDIR)$(LIBEXECDIR)" $(POST)
	$(call install_library,libstackpulse,$(SONAME),user/lib)
	$(call install_library,libstackpulse-labels,$(LABELS_SONAME),user/labels)
	$(call install_library,libstackpulse-trace,$(TRACE_SONAME),user/trace)
	install -D -t "$(DESTDIR)$(LIBDIR)/stackpulse" $(ITT_COLLECTOR) $(HEAP_LIBRARY)
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/stackpulse" $(HEADERS)
	for page in $(PAGES); do install -D -m 644 $$page "$(DESTDIR)$(DOCDIR)/$$page" || exit; done
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)/examples" $(wildcard user/examples/*.*)
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/stackpulse/labels" $(LABEL_SETS)
	install -D -m 644 completion/spctl.bash "$(DESTDIR)$(DATADIR)/bash-completion/completions/spctl"
	install -D -m 644 completion/spctl.zsh "$(DESTDIR)$(ZSHDIR)/_spctl"
	@$(call install_template,systemd/stackpulse.service.in,$(UNITDIR)/stackpulse.service)
	[ -e "$(SERVICE_SETTINGS)" ] || install -D -m 644 systemd/stackpulse.default "$(SERVICE_SETTINGS)"
	@$(foreach manual,$(MANUALS),$(call install_template,$(manual),$(call manual_path,$(manual))))
	$(refresh_loader)

# Outside DESTDIR the sources are staged first, so that unchanged ones are not compiled again.
STAGED_SOURCES = $(if $(DESTDIR),$(DESTDIR)$(DKMS_SOURCES),$(BUILD)/dkms)
# Only Debian's family runs such hooks. Elsewhere DKMS's own autoinstall does their job.
WANTED_HOOKS = $(if $(wildcard /etc/debian_version),$(KERNEL_HOOKS))

install-module: check-install
	rm -rf "$(STAGED_SOURCES)"
	$(call copy_module_sources,$(STAGED_SOURCES))
ifeq ($(DESTDIR),)
	env -u MAKEFLAGS scripts/package/dkms-module install $(VERSION) $(STAGED_SOURCES); \
		status=$$?; rm -rf $(STAGED_SOURCES); exit $$status
endif
	for hook in $(WANTED_HOOKS); do install -D scripts/package/kernel-hook "$(DESTDIR)$$hook" || exit; done

.PHONY: uninstall uninstall-user uninstall-module
uninstall: uninstall-module uninstall-user

uninstall-user:
	! cmp -s systemd/stackpulse.default "$(SERVICE_SETTINGS)" || rm "$(SERVICE_SETTINGS)"
	rm -f "$(DESTDIR)$(BINDIR)/spctl" "$(DESTDIR)$(UNITDIR)/stackpulse.service" \
		$(call library_files,libstackpulse) $(call library_files,libstackpulse-labels) \
		$(call library_files,libstackpulse-trace) \
		"$(DESTDIR)$(DATADIR)/bash-completion/completions/spctl" "$(DESTDIR)$(ZSHDIR)/_spctl" \
		$(foreach manual,$(MANUALS),"$(DESTDIR)$(call manual_path,$(manual))")
	rm -rf "$(DESTDIR)$(INCLUDEDIR)/stackpulse" "$(DESTDIR)$(LIBDIR)/stackpulse" "$(DESTDIR)$(DOCDIR)" \
		"$(DESTDIR)$(LIBEXECDIR)" "$(DESTDIR)$(DATADIR)/stackpulse"
	$(refresh_loader)

uninstall-module:
	$(if $(DESTDIR),rm -rf "$(DESTDIR)$(DKMS_SOURCES)",scripts/package/dkms-module uninstall)
	rm -f $(foreach hook,$(KERNEL_HOOKS),"$(DESTDIR)$(hook)")
