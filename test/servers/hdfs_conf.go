package servers

import (
	"context"
	"errors"
	"fmt"
	"html"
	"maps"
	"os"
	"path/filepath"
)

const hadoopLogging = `log4j.rootLogger=INFO,console
log4j.logger.org.apache.hadoop.hdfs.server.namenode.FSNamesystem.audit=WARN
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d %p %c{1}: %m%n
`

// configure fills ConfDir. httpPorts has one port for each namenode.
func (h *HDFS) configure(ctx context.Context, config HDFSConfig, httpPorts []int) error {
	h.ConfDir = filepath.Join(h.dir, "conf")
	// The daemons look for their web pages on the class path. A pair of namenodes shares its edits in a directory.
	for _, dir := range []string{"conf/webapps/hdfs", "conf/webapps/datanode", "conf/webapps/static", "edits"} {
		if err := os.MkdirAll(filepath.Join(h.dir, dir), 0o755); err != nil {
			return err
		}
	}
	core := map[string]string{"fs.defaultFS": "hdfs://" + h.Addrs[0], "hadoop.tmp.dir": "${node}"}
	site := map[string]string{
		"dfs.namenode.http-address":            loopback(httpPorts[0]),
		"dfs.datanode.http.address":            loopback(0),
		"dfs.datanode.hostname":                "127.0.0.1",
		"dfs.heartbeat.interval":               "1s",
		"dfs.namenode.redundancy.considerLoad": "false",
		"dfs.namenode.safemode.extension":      "0",
	}
	if len(h.Addrs) > 1 {
		core["fs.defaultFS"] = "hdfs://" + HDFSNameservice
		maps.Copy(site, h.pairProperties(httpPorts))
	}
	maps.Copy(site, config.Properties)
	if config.KDC == nil {
		h.env = asHDFSUser
	} else if err := h.secure(ctx, config.KDC, core, site); err != nil {
		return err
	}
	return errors.Join(
		writeHadoopXML(filepath.Join(h.ConfDir, "core-site.xml"), core),
		writeHadoopXML(filepath.Join(h.ConfDir, "hdfs-site.xml"), site),
		os.WriteFile(filepath.Join(h.ConfDir, "log4j.properties"), []byte(hadoopLogging), 0o644))
}

func (h *HDFS) pairProperties(httpPorts []int) map[string]string {
	properties := map[string]string{
		"dfs.nameservices":                                      HDFSNameservice,
		"dfs.ha.namenodes." + HDFSNameservice:                   namenodeID(0) + "," + namenodeID(1),
		"dfs.namenode.shared.edits.dir":                         "file://" + filepath.Join(h.dir, "edits"),
		"dfs.client.failover.proxy.provider." + HDFSNameservice: "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
	}
	for i, addr := range h.Addrs {
		suffix := "." + HDFSNameservice + "." + namenodeID(i)
		properties["dfs.namenode.rpc-address"+suffix] = addr
		properties["dfs.namenode.http-address"+suffix] = loopback(httpPorts[i])
	}
	return properties
}

// secure gives the daemons a principal, and logs Hadoop's tools in as the same one.
func (h *HDFS) secure(ctx context.Context, kdc *KDC, core, site map[string]string) error {
	principal := HDFSUser + "/localhost@" + kdc.Realm
	keytab, err := kdc.Keytab(ctx, principal)
	if err != nil {
		return err
	}
	core["hadoop.security.authentication"] = "kerberos"
	core["hadoop.rpc.protection"] = "privacy"
	site["dfs.block.access.token.enable"] = "true"
	site["dfs.data.transfer.protection"] = "privacy"
	site["dfs.encrypt.data.transfer.cipher.suites"] = "AES/CTR/NoPadding"
	site["ignore.secure.ports.for.testing"] = "true" // or the web pages would need certificates
	site["dfs.web.authentication.kerberos.principal"] = principal
	for _, daemon := range []string{"dfs.namenode", "dfs.datanode"} {
		site[daemon+".kerberos.principal"] = principal
		site[daemon+".keytab.file"] = keytab
	}
	tickets := filepath.Join(h.dir, "tickets")
	h.env = []string{"KRB5CCNAME=" + tickets, "KRB5_CONFIG=" + kdc.Conf}
	return errors.Join(
		os.Symlink(kdc.Conf, filepath.Join(h.ConfDir, "krb5.conf")),
		kdc.tool(ctx, "kinit", "-c", tickets, "-k", "-t", keytab, principal))
}

func writeHadoopXML(file string, properties map[string]string) error {
	text := []byte("<configuration>\n")
	for name, value := range properties {
		text = fmt.Appendf(text, "<property><name>%s</name><value>%s</value></property>\n", name, html.EscapeString(value))
	}
	return os.WriteFile(file, append(text, "</configuration>\n"...), 0o644)
}
