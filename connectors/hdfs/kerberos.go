package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/colinmarc/hdfs/v2"
	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
)

// kerberos is the table of that name.
type kerberos struct {
	Principal         string        `toml:"principal,required"`
	Keytab            pipeline.Path `toml:"keytab,required" watch:"true"`
	Config            pipeline.Path `toml:"config" default:"/etc/krb5.conf"`
	NamenodePrincipal string        `toml:"namenode_principal"`
	DataProtection    *string       `toml:"data_protection" enum:"authentication,integrity,privacy"`
}

// login is what it takes to get tickets.
type login struct {
	name, realm string
	keytab      *keytab.Keytab
	config      *config.Config
}

// load reads the table's files, and puts its keys into options.
func (k *kerberos) load(options *hdfs.ClientOptions) (*login, error) {
	var mistakes []error
	mistake := func(key, format string, args ...any) {
		mistakes = append(mistakes, pipeline.KeyErrorf("kerberos."+key, format, args...))
	}
	l := &login{keytab: keytab.New()}
	if data, err := os.ReadFile(string(k.Keytab)); err != nil {
		mistake("keytab", "%w", err)
	} else if l.keytab.Unmarshal(data) != nil { // its error quotes the keys
		mistake("keytab", "%s is not a keytab; make one with kadmin's ktadd", k.Keytab)
	}

	var err error
	l.config, err = config.Load(string(k.Config))
	if _, unsupported := errors.AsType[config.UnsupportedDirective](err); err != nil && !unsupported {
		mistake("config", "%w", err)
		l.config = config.New()
	}
	l.name, l.realm, _ = strings.Cut(k.Principal, "@")
	l.realm = cmp.Or(l.realm, l.config.LibDefaults.DefaultRealm)
	if l.name == "" || l.realm == "" {
		mistake("principal", `it needs a name and a realm, such as "sluice@EXAMPLE.COM"`)
	}

	service, _, _ := strings.Cut(k.NamenodePrincipal, "@")
	options.KerberosServicePrincipleName = cmp.Or(service, options.KerberosServicePrincipleName)
	if options.KerberosServicePrincipleName == "" {
		mistake("namenode_principal", `set it, as in "nn/_HOST", or set hadoop_conf_dir`)
	}
	if k.DataProtection != nil {
		options.DataTransferProtection = *k.DataProtection
		options.SkipSaslForPrivilegedDatanodePorts = false
	}
	return l, errors.Join(mistakes...)
}

// start logs in. Until it is destroyed, the client renews its ticket, or logs in again once it cannot.
func (l *login) start() (*client.Client, error) {
	name := l.name
	if service, found := strings.CutSuffix(name, "/_HOST"); found {
		host, err := hostName()
		if err != nil {
			return nil, err
		}
		name = service + "/" + host
	}
	// Active Directory does not answer FAST.
	c := client.NewWithKeytab(name, l.realm, l.keytab, l.config, client.DisablePAFXFAST(true))
	if err := c.Login(); err != nil {
		return nil, fmt.Errorf("log in to Kerberos as %s@%s: %w", name, l.realm, err)
	}
	return c, nil
}

func hostName() (string, error) {
	t, err := template.Parse("%[FQDN]")
	if err != nil {
		return "", err
	}
	name, err := t.Expander(template.Clock{}).Append(nil, pipeline.Event{})
	return strings.ToLower(string(name)), err
}
