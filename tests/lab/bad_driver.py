"""Driver 595 installs and loads, and its library is then of no use."""

FAILS_AFTER_BOOT = """
cat >/etc/systemd/system/spoil.service <<'END'
[Service]
Type=oneshot
ExecStart=sh -c 'for f in /usr/lib/*/libcuda.so.595* /usr/lib64/libcuda.so.595*; do \
[ ! -e $$f ] || : >$$f; done'
[Install]
WantedBy=multi-user.target
END
systemctl enable spoil.service
"""
