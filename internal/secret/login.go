package secret

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// loginForm matches user:password@host with no scheme. Its groups are the user, the password, the host, and
	// a port or the start of a path. The host may be MySQL's: unix(/socket), (host), or none before the database.
	// A password may have an @, but a dot and a comma after that are taken for a host and the next item of a list.
	loginForm = lazy(`\b([A-Za-z_][\w.-]*):([^/@]+(?:@(?:[^/@,]*|[^/@.]*))*)@` +
		`(?:\w*\(|/|([A-Za-z][\w.-]*|\d+(?:\.\d+){3}|\[[\da-fA-F:]+\]|\$[{(]?\w+[})]?)` +
		`(?:(:\d{1,5}\b|:\$|/)|[?,;)\]]|$))`)
	// tcpLogin is MySQL's usual form, in which a password may have any character.
	tcpLogin = lazy(`[\w.-]+:(\S+)@tcp\(`)
	// roleMember matches a person among the members of a role in Google Cloud. Only its field tells it from a login.
	roleMember = lazy(`^user:[\w.+-]+@[\w.-]+$`)
	digestName = regexp.MustCompile(`^sha\d+$`)
)

// addressPrefixes show that prefix:name@host is an address, as in a link or among the subjects of a role.
var addressPrefixes = []string{"mailto", "email", "sip", "oidc", "serviceaccount", "group"}

// loginPasswords finds the password in each user:password@host that is no image with a digest, and no e-mail address.
func loginPasswords(text string) (spans []span) {
	for _, s := range around(text, "@tcp(", noneOf(" \t\r\n\f")) {
		for _, at := range tcpLogin().FindAllStringSubmatchIndex(text[s.from:s.to], -1) {
			spans = append(spans, span{s.from + at[2], s.from + at[3]})
		}
	}
	for _, s := range around(text, "@", noneOf(" \t\r\n\f\"'")) {
		word := text[s.from:s.to]
		for _, at := range loginForm().FindAllStringSubmatchIndex(word, -1) {
			group := func(n int) string { return word[max(at[2*n], 0):max(at[2*n+1], 0)] }
			user, password, host, portOrPath := group(1), group(2), group(3), group(4)
			isAddress := portOrPath == "" && !strings.Contains(password, ":") &&
				slices.Contains(addressPrefixes, strings.ToLower(user))
			if !isAddress && !digestName.MatchString(host) {
				spans = append(spans, span{s.from + at[4], s.from + at[5]})
			}
		}
	}
	return spans
}

func noneOf(delimiters string) func(byte) bool {
	return func(c byte) bool { return strings.IndexByte(delimiters, c) < 0 }
}

func isRoleMember(field, text string) bool {
	return (field == "member" || field == "members") && roleMember().MatchString(text)
}
