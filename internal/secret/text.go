package secret

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// pattern is a regular expression that is compiled when it is first used, as most runs use few of them.
type pattern func() *regexp.Regexp

func lazy(expression string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// form is a way to write a credential that needs no name. Its pattern is tried only on text that has its clue.
// The pattern begins with literal text, to which package regexp skips, and its group is the credential.
type form struct {
	clue    string
	pattern pattern
}

var exactForms = []form{
	{"://", lazy(`://[^\s:/"']*:([^\s/"']+|[^\s\d/"'@][^\s"@]*)@`)},
	{"://", lazy(`://([\w-]{20,})@`)},
	{"jdbc:oracle:", lazy(`jdbc:oracle:\w+:[\w$#]+/([^\s@]+)@`)},
	{"curl", lazy(`curl\b.*[ \t](?:-u|--user)[ \t=]*["']?[^\s:"']*:([^\s"']+)`)},
	{"mysql", lazy(`mysql(?:dump|admin)? (?:[^\n;&|]* )?-p["']?([^\s"']+)`)},
	{"redis-cli", lazy(`redis-cli (?:[^\n;&|]* )?-a +["']?([^\s"']+)`)},
	{"sshpass", lazy(`sshpass +-p *["']?([^\s"']+)`)},
	{" login ", lazy(` login (?:[^\n;&|]* )?-p +["']?([^\s"']+)`)}, // docker, podman, helm registry, oc, az
	{`"auths"`, lazy(`"auth":\s*"([^"]+)"`)},
	{"hooks.slack.com", lazy(`hooks\.slack\.com/\w+/([\w/]+)`)},
	{"discord", lazy(`discord(?:app)?\.com/api/webhooks/([\w/-]+)`)},
	{"/IncomingWebhook/", lazy(`/IncomingWebhook/([\w/-]+)`)}, // Microsoft Teams
	{"api.telegram.org", lazy(`api\.telegram\.org/bot(\d+:[\w-]+)`)},
	{"Bearer ", lazy(`Bearer ([\w.~+/=-]{12,})`)},
	{"eyJ", lazy(`(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})`)}, // a JSON Web Token
	prefixed("ghp_"), prefixed("gho_"), prefixed("ghs_"), prefixed("github_pat_"), prefixed("glpat-"),
	prefixed("xoxb-"), prefixed("xoxp-"), prefixed("sk_live_"),
	{"PRIVATE KEY", lazy(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*(.+?)\s*(?:-----END|$)`)},
}

// anyCaseForms are tried on the text in lower case, since package regexp cannot skip to text of any case.
var anyCaseForms = []form{
	{"password '", lazy(`password '([^'\n]+)'`)},
	{"identified by '", lazy(`identified by '([^'\n]+)'`)},
	{"authorization", lazy(`authorization(?:\W+basic|\W*[:="']\W*(?:bearer|token|apikey)) ([\w.~+/=-]+)`)},
	parameter("?key="), parameter("&key="), parameter("?sig="), parameter("&sig="), parameter("signature="),
	spacedName("api key"), spacedName("access key"), spacedName("secret key"),
	spacedName("license key"), spacedName("private key"),
}

// prefixed is for a token whose issuer begins it with a mark, so that it can be recognised.
func prefixed(mark string) form { return form{mark, lazy(`(` + mark + `[\w-]{20,})`)} }

// parameter is for a name in a URL's query that elsewhere names no credential, so its value must be long.
func parameter(lead string) form {
	return form{lead, lazy(regexp.QuoteMeta(lead) + `([\w%+/=-]{20,})`)}
}

func spacedName(name string) form { return form{name, lazy(name + `[ \t]*[=:][ \t]*(\S+)`)} }

// credentialsIn finds what text itself shows to be credentials. The spans are in no order.
// A regular expression reads text a hundred times slower than strings.Index, so each starts where that found a clue.
func credentialsIn(text string) []span {
	lower := lowerASCII(text)
	spans := slices.Concat(loginPasswords(text), findForms(exactForms, text), findForms(anyCaseForms, lower))
	spans = slices.DeleteFunc(spans, func(s span) bool { return noCredential.MatchString(text[s.from:s.to]) })
	return append(spans, namedCredentials(text, mentions(text, lower))...)
}

func findForms(forms []form, text string) (spans []span) {
	for _, f := range forms {
		if !strings.Contains(text, f.clue) {
			continue
		}
		for _, at := range f.pattern().FindAllStringSubmatchIndex(text, -1) {
			spans = append(spans, span{at[2], at[3]})
		}
	}
	return spans
}

// lowerASCII keeps each byte at its offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c - 'A' + 'a'
		}
	}
	return string(lower)
}

// encodesCredential reports whether text is base64 of a file with a credential in it, as in a ConfigMap's binaryData.
func encodesCredential(text string) bool {
	decoded, err := base64.StdEncoding.DecodeString(text)
	return err == nil && utf8.Valid(decoded) && len(credentialsIn(string(decoded))) > 0
}
