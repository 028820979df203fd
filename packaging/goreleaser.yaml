# Read by packaging/build, which sets the two variables and fills packaging/interpreters and packaging/java.
# Paths count from the top of the checkout.
version: 2
project_name: sluice

snapshot:
  version_template: "{{ .Env.SLUICE_VERSION }}"

# One build for each platform, because only a whole build can be skipped.
builds:
  - &build
    id: linux-amd64
    targets: [linux_amd64]
    skip: '{{ not (contains "linux/amd64" .Env.SLUICE_PLATFORM) }}'
    main: ./cmd/sluice
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/sluice-stream/sluice/cmd/sluice/internal/cli.packaged={{ .Version }}"]
  - <<: *build
    id: linux-arm64
    targets: [linux_arm64]
    skip: '{{ not (contains "linux/arm64" .Env.SLUICE_PLATFORM) }}'
  - <<: *build
    id: darwin-amd64
    targets: [darwin_amd64]
    skip: '{{ not (contains "darwin/amd64" .Env.SLUICE_PLATFORM) }}'
  - <<: *build
    id: darwin-arm64
    targets: [darwin_arm64]
    skip: '{{ not (contains "darwin/arm64" .Env.SLUICE_PLATFORM) }}'

archives:
  - wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - docs
      - connectors/**/README.md
      - { src: packaging/interpreters, dst: interpreters }
      - { src: packaging/java/*.jar, strip_parent: true }

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    description: Stream agent with WebAssembly filters, a successor to Apache Flume
    maintainer: The Sluice authors <sluice@example.invalid>
    license: Apache-2.0
    section: admin
    dependencies: [passwd, procps] # useradd, and kill for a reload
    recommends: [ca-certificates]
    contents:
      - { src: packaging/deb/sluice.service, dst: /usr/lib/systemd/system/sluice.service, file_info: { mode: 0644 } }
      - { src: packaging/deb/agent.toml, dst: /etc/sluice/agent.toml, type: config, file_info: { mode: 0644 } }
      - { src: packaging/deb/environment, dst: /etc/sluice/environment, type: config, file_info: { mode: 0600 } }
      - { src: packaging/interpreters, dst: /usr/share/sluice/interpreters, type: tree }
      - { src: packaging/java/*.jar, dst: /usr/share/sluice/, file_info: { mode: 0644 } }
      - { src: LICENSE, dst: /usr/share/doc/sluice/copyright, file_info: { mode: 0644 } }
    scripts:
      postinstall: packaging/deb/postinst
      preremove: packaging/deb/prerm
      postremove: packaging/deb/postrm

checksum:
  name_template: SHA256SUMS
