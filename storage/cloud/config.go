package cloud

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// Config says how to reach object stores. The zero value uses each vendor's usual credentials.
type Config struct {
	// BufferBytes is the memory that all uploads share. The default is 32 MiB.
	BufferBytes int64
	// SpillDir takes the parts of uploads that memory has no room for. If empty, the system's temporary directory does.
	SpillDir string

	file      string
	locations []*settings
	tuning    tuning
}

// settings is one [[storage]] table.
type settings struct {
	at        location
	endpoint  string
	anonymous bool

	region, profile                            string
	accessKeyID, secretAccessKey, sessionToken string
	pathStyle                                  *bool

	accountKey, sasToken             string
	tenantID, clientID, clientSecret string

	credentialsFile string
}

// unconfigured serves the locations that no table covers.
var unconfigured = &settings{}

// fields maps the keys that suit the location to where their values go.
func (s *settings) fields() map[string]any {
	fields := map[string]any{"location": new(string), "endpoint": &s.endpoint, "anonymous": &s.anonymous}
	maps.Copy(fields, map[string]map[string]any{
		schemeS3: {
			"region": &s.region, "profile": &s.profile, "path_style": &s.pathStyle,
			"access_key_id": &s.accessKeyID, "secret_access_key": &s.secretAccessKey, "session_token": &s.sessionToken,
		},
		schemeAzure: {
			"account_key": &s.accountKey, "sas_token": &s.sasToken,
			"tenant_id": &s.tenantID, "client_id": &s.clientID, "client_secret": &s.clientSecret,
		},
		schemeGoogle: {"credentials_file": &s.credentialsFile},
	}[s.at.scheme])
	return fields
}

// LoadConfig reads a TOML file of [[storage]] tables. An empty name gives the zero Config.
func LoadConfig(file string) (Config, error) {
	if file == "" {
		return Config{}, nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return Config{}, fmt.Errorf("cannot read the storage configuration: %w", err)
	}
	config := Config{file: file}
	if err := config.parse(string(text)); err != nil {
		return Config{}, fmt.Errorf("in the storage configuration %s: %w", file, err)
	}
	return config, nil
}

func (c *Config) parse(text string) error {
	var document map[string]any
	if _, err := toml.Decode(text, &document); err != nil {
		// The parser's own message quotes the text, which may be a secret.
		syntax, _ := errors.AsType[toml.ParseError](err)
		return fmt.Errorf("line %d is not valid TOML, or repeats a key (strings need quotes)", syntax.Position.Line)
	}
	for key := range document {
		if key != "storage" {
			return fmt.Errorf("unknown key %s; settings go in [[storage]] tables", printableKey(key))
		}
	}
	tables, areTables := document["storage"].([]map[string]any)
	if !areTables && len(document) > 0 {
		return errors.New("each location needs a table that begins with [[storage]]")
	}
	return c.add(tables)
}

// NewConfig reads the [[storage]] tables of a file that holds other settings too.
func NewConfig(file string, tables []map[string]any) (Config, error) {
	config := Config{file: file}
	err := config.add(tables)
	return config, err
}

func (c *Config) add(tables []map[string]any) error {
	for i, table := range tables {
		s, err := parseSettings(table)
		if err != nil {
			return fmt.Errorf("[[storage]] table %d: %w", i+1, err)
		}
		if slices.ContainsFunc(c.locations, func(other *settings) bool { return other.at == s.at }) {
			return fmt.Errorf("the location %s is given twice", s.at)
		}
		if s.credentialsFile != "" && !filepath.IsAbs(s.credentialsFile) {
			s.credentialsFile = filepath.Join(filepath.Dir(c.file), s.credentialsFile)
		}
		c.locations = append(c.locations, s)
	}
	slices.SortFunc(c.locations, func(a, b *settings) int { return len(b.at.String()) - len(a.at.String()) })
	return nil
}

var plainKey = regexp.MustCompile(`^([a-z_.-]+|[A-Z_]+)$`)

// printableKey hides what looks like a pasted secret, since one that ends in = parses as a key.
func printableKey(key string) string {
	if len(key) <= 32 && plainKey.MatchString(key) {
		return `"` + key + `"`
	}
	return "(not shown)"
}

func parseSettings(table map[string]any) (s *settings, err error) {
	s = &settings{}
	path, _ := table["location"].(string)
	if path == "" {
		return nil, errors.New(`it needs a location, such as location = "s3://bucket/path"`)
	}
	if s.at, err = parsePrefix(path); err != nil {
		return nil, err
	}
	fields := s.fields()
	for _, key := range slices.Sorted(maps.Keys(table)) {
		text, _ := table[key].(string)
		flag, isFlag := table[key].(bool)
		switch field := fields[key].(type) {
		case nil:
			return nil, fmt.Errorf("unknown key %s; those of %s:// are %s", printableKey(key), s.at.scheme, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		case *string:
			if *field = text; text == "" {
				return nil, fmt.Errorf("%s must be a string that is not empty", key)
			}
			continue
		case *bool:
			*field = flag
		case **bool:
			*field = &flag
		}
		if !isFlag {
			return nil, fmt.Errorf("%s must be true or false", key)
		}
	}
	return s, s.check()
}

func (s *settings) check() error {
	ways := 0
	for _, given := range []bool{s.anonymous, s.profile != "", s.accessKeyID != "", s.accountKey != "", s.sasToken != "", s.clientID != "", s.credentialsFile != ""} {
		if given {
			ways++
		}
	}
	switch {
	case ways > 1:
		return errors.New("it gives more than one kind of credentials")
	case (s.accessKeyID == "") != (s.secretAccessKey == "") || s.sessionToken != "" && s.accessKeyID == "":
		return errors.New("access_key_id and secret_access_key go together, and session_token needs both")
	case (s.clientID == "") != (s.tenantID == "") || (s.clientID == "") != (s.clientSecret == ""):
		return errors.New("tenant_id, client_id and client_secret go together")
	case s.region != "" && !regionName.MatchString(s.region):
		return errors.New("region must be a name such as eu-west-1")
	case s.endpoint != "":
		return checkEndpoint(s.endpoint)
	}
	return nil
}

func checkEndpoint(endpoint string) error {
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(endpoint, "?#") {
		return misconfigured("the endpoint must be an http:// or https:// URL without credentials or a query")
	}
	return nil
}

// settingsFor returns the table with the longest location that contains at.
func (c Config) settingsFor(at location) *settings {
	for _, s := range c.locations {
		if s.at.contains(at) {
			return s
		}
	}
	return unconfigured
}

// SecretFiles names the files that may hold credentials, which no statement should read.
func (c Config) SecretFiles() []string {
	files := []string{c.file}
	for _, s := range c.locations {
		files = append(files, s.credentialsFile)
	}
	for _, variable := range []string{
		"AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
		"AZURE_CLIENT_CERTIFICATE_PATH", "AZURE_FEDERATED_TOKEN_FILE", "GOOGLE_APPLICATION_CREDENTIALS",
	} {
		files = append(files, os.Getenv(variable))
	}
	if home, err := os.UserHomeDir(); err == nil {
		files = append(files, filepath.Join(home, ".aws", "credentials"), filepath.Join(home, ".aws", "config"),
			filepath.Join(home, ".config", "gcloud", "application_default_credentials.json"))
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

// environment returns the first of the variables that is set.
func environment(names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, os.Getenv(name))
	}
	return value
}
