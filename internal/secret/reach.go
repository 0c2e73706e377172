package secret

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/driftd/driftd/pkg/object"
)

// reach says where a Secret's value is hidden. Secrets also hold ports, user names and
// switches: hiding those everywhere would make findings unreadable, and give them away too.
type reach uint8

const (
	nowhere reach = iota
	// whole hides a field that equals the value.
	whole
	// inText hides the value inside other text too.
	inText
	// inNames also hides it in the keys that make up a path.
	inNames
)

// The least lengths at which a value is hidden.
const (
	shortestCredential = 4
	shortestSearched   = 6
	// Plain words turn up in other text by chance, unless they are long.
	shortestCredentialWords = 8
	shortestWords           = 16
)

// commonValues are in many Secrets and in many other objects, and tell nothing.
var commonValues = []string{
	"true", "false", "none", "null", "enabled", "disabled", "default", "required", "localhost", "127.0.0.1", "0.0.0.0",
	"production", "staging", "development", "admin", "root", "user", "test", "password", "secret", "token",
	"postgres", "postgresql", "mysql", "mariadb", "mongodb", "redis", "rabbitmq", "elastic", "cluster",
	"always", "ifnotpresent", "clusterip", "nodeport", "loadbalancer", "readwriteonce", "readwritemany",
}

var (
	separators = regexp.MustCompile(`[-._/: ]+`)
	word       = regexp.MustCompile(`^([A-Z]?[a-z]+|[A-Z]+|\d+|\w{0,3})$`)
)

// isWords reports whether text reads like a name, a number or an address, and not like something generated.
func isWords(text string) bool {
	const longest = 256
	return len(text) <= longest &&
		!slices.ContainsFunc(separators.Split(text, -1), func(part string) bool { return !word.MatchString(part) })
}

// reachOf decides for one value of the given Secret. Credential says whether its key is named as one.
func reachOf(id object.ID, text string, credential bool) reach {
	switch {
	case len(text) < shortestCredential, len(text) < shortestSearched && !credential,
		slices.Contains(commonValues, strings.ToLower(text)),
		strings.Contains(text, Hidden), strings.Trim(text, "+*") == "":
		return nowhere
	case strings.Contains(id.Namespace+"/"+id.Name, text): // every report shows these
		if credential {
			return whole
		}
		return nowhere
	case len(text) < shortestSearched:
		return whole
	case !isWords(text) && credential:
		return inNames
	case !isWords(text), len(text) >= shortestWords, len(text) >= shortestCredentialWords && credential:
		return inText
	}
	return whole
}

// encodings returns the texts by which a Secret's value shows elsewhere: itself, the
// credentials in it if it is a file or a URL, and the ways in which templates escape those.
func encodings(id object.ID, key, text string) map[string]reach {
	all := map[string]reach{}
	add := func(text string, credential bool) {
		reach := reachOf(id, text, credential)
		if reach == nowhere {
			return
		}
		all[text] = max(all[text], reach)
		if reach == whole || strings.Contains(text, "\n") {
			return
		}
		escaped := strconv.Quote(text)
		for _, encoded := range []string{
			escaped[1 : len(escaped)-1], url.QueryEscape(text), base64.StdEncoding.EncodeToString([]byte(text)),
		} {
			all[encoded] = max(all[encoded], inText)
		}
	}
	text = strings.TrimSpace(text)
	add(text, isCredentialName(key))
	if !strings.HasPrefix(text, "-----BEGIN ") { // a certificate has no credential, and a key is known by its form
		for _, s := range credentialsIn(text) {
			add(text[s.from:s.to], true)
		}
	}
	return all
}
