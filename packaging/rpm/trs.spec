# SPDX-License-Identifier: GPL-2.0-or-later
# "make rpm" substitutes the placeholders between at signs.

# Debian's rpm does not define these macros.
%{!?_unitdir:%global _unitdir %{_prefix}/lib/systemd/system}
%{!?_udevrulesdir:%global _udevrulesdir %{_prefix}/lib/udev/rules.d}
%global units trs-exports.service trs-maps.service trs-mirrors.service

Name:           trs
Version:        @VERSION@
Release:        @RELEASE@%{?dist}
Summary:        Multipath network block device for RDMA and TCP
License:        GPL-2.0-or-later
Group:          System/Kernel
Source0:        trs-%{version}.tar.gz
BuildRequires:  gcc >= 16
BuildRequires:  make
BuildRequires:  pkgconfig(inih)
BuildRequires:  pkgconfig(json-c)
BuildRequires:  pkgconfig(libibverbs)
BuildRequires:  pkgconfig(libkeyutils)
BuildRequires:  pkgconfig(libkmod)
BuildRequires:  pkgconfig(librdmacm)
BuildRequires:  pkgconfig(libudev)
BuildRequires:  pkgconfig(smartcols)
BuildRequires:  pkgconfig(uuid)

%description
trs provides access to a block device on another host, over TCP, InfiniBand,
RoCE or iWARP, using multiple paths concurrently.

%package dkms
Summary:        Kernel modules of the trs network block device
Group:          System/Kernel
BuildArch:      noarch
Requires:       dkms >= 3.0.10
Requires:       gcc
Requires:       kernel-devel
Requires:       make
Requires:       trs-utils >= %{version}-%{release}
Requires(post): dkms
Requires(preun): dkms
Recommends:     trs-selftests

%description dkms
The source of the trs client and server modules, which DKMS builds for each
kernel.

%package utils
Summary:        Tools for the trs network block device
Group:          System/Kernel
Requires:       iproute
Requires:       kmod
Requires:       sysfsutils
Requires:       udev
Recommends:     ktls-utils
Recommends:     rdma-core
Recommends:     trs-dkms

%description utils
trsctl, the udev rules, and the units that activate trs exports and disks at
boot.

%package selftests
Summary:        Selftests of the trs network block device
Group:          System/Kernel
BuildArch:      noarch
Requires:       cpio
Requires:       diffutils
Requires:       gawk
Requires:       iproute
Requires:       kmod
Requires:       procps-ng
Requires:       trs-dkms = %{version}
Requires:       util-linux
Requires:       xz
Requires:       zstd
Suggests:       fio
Suggests:       qemu-system-x86

%description selftests
Tests the trs modules after each upgrade of trs or of the kernel, on temporary
devices. With QEMU it also tests modules that cannot be loaded yet.
It also provides the two-host check, trsctl check-hardware.

%prep
%autosetup

%build
%make_build build/bin/trsctl build/cli/trs-io \
    CFLAGS="%{optflags} -fPIE" LDFLAGS="%{?build_ldflags} -pie"

%install
make install-cli install-dkms install-selftests DESTDIR=%{buildroot} PREFIX=%{_prefix} \
    unitdir=%{_unitdir} sbindir=%{_sbindir} udevrulesdir=%{_udevrulesdir}
install -d %{buildroot}%{_sysconfdir}/trs %{buildroot}/var/lib/trs/selftest
# Debian's rpm does not compress it.
gzip -9n %{buildroot}%{_mandir}/man8/trsctl.8

# The new post runs before the old preun. Removing old builds here keeps that preun from deleting
# the new modules' files, and rebuilds the modules when only the release has changed.
%post dkms
for old in /var/lib/dkms/trs/*/source; do
    [ -L "$old" ] || continue
    dkms remove -m trs -v "$(basename "${old%%/source}")" --all
done
dkms add -m trs -v %{version} || exit
status=0
for headers in /lib/modules/*/build/include; do
    [ -d "$headers" ] || continue
    # Exit status 77 means that dkms.conf excludes the kernel.
    dkms install -m trs -v %{version} -k "$(basename "${headers%%/build/include}")" ||
        [ $? = 77 ] || status=1
done
exit $status

%preun dkms
if [ "$1" = 0 ]; then
    dkms remove -m trs -v %{version} --all || :
fi

# The units do nothing until the admin saves an export or a disk. They are never started or
# stopped from here: that would open a listener or remove disks.
%post utils
if [ "$1" = 1 ]; then
    systemctl -q --no-reload enable %{units} || :
fi
[ ! -d /run/systemd/system ] || systemctl daemon-reload || :

%preun utils
if [ "$1" = 0 ]; then
    systemctl -q --no-reload disable %{units} || :
    /usr/libexec/trs-utils/lvm-filter remove || :
fi

# Runs whichever of the two packages is installed last.
%triggerin utils -- lvm2
/usr/libexec/trs-utils/lvm-filter add || :

%post selftests
[ ! -d /run/systemd/system ] || systemctl daemon-reload || :
/usr/libexec/trs/selftest --queue || :
if [ "$1" = 1 ]; then
    systemctl -q enable trs-selftest.service || :
fi

%preun selftests
if [ "$1" = 0 ]; then
    systemctl -q --no-reload disable trs-selftest.service || :
    find /var/lib/trs/selftest -type f -delete || :
fi

%files dkms
%license COPYING
%doc CHANGELOG.md
%{_usrsrc}/trs-%{version}
%dir /var/lib/trs

%files utils
%license COPYING
%doc CHANGELOG.md docs/ABI docs/*.md
%{_sbindir}/trsctl
/usr/libexec/trs-utils
%{_mandir}/man*/*
%{_datadir}/bash-completion/completions/trsctl
%{_datadir}/trs
%{_udevrulesdir}/*
%{_unitdir}/*
%exclude %{_unitdir}/trs-selftest.service
%dir %{_sysconfdir}/trs
%dir /var/lib/trs

%files selftests
%license COPYING
%doc CHANGELOG.md
/usr/libexec/trs
%{_unitdir}/trs-selftest.service
%dir /var/lib/trs/selftest

%changelog
* @DATE@ @MAINTAINER@ - @VERSION@-@RELEASE@
- CHANGELOG.md lists the changes.
