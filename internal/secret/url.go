package secret

import (
	"net/url"
	"regexp"
	"strings"
)

// urlInText runs to the last @ of a word, since a password may hold a quote.
var urlInText = regexp.MustCompile(`\w+://(\S*@)?[^\s"'\x60]*`)

// URLs applies URL to each address in a message.
func URLs(message string) string { return urlInText.ReplaceAllStringFunc(message, URL) }

// URL returns an address without the parts that may be credentials: the user, the password and the query.
func URL(address string) string {
	scheme, rest, found := strings.Cut(address, "://")
	if !found {
		// The user of git@host:path is no secret, and that of user:password@host may be.
		if at := strings.LastIndex(address, "@"); at >= 0 && strings.Contains(address[:at], ":") {
			return address[at+1:]
		}
		return address
	}
	// A password may have any character, so with one the authority ends only at an image's digest.
	authority, _, _ := strings.Cut(rest, "@sha256:")
	if parsed, err := url.Parse(address); err == nil && !strings.Contains(parsed.User.String(), ":") {
		authority = rest[:strings.IndexAny(rest+"/", "/?#")]
	}
	rest, _, _ = strings.Cut(rest[strings.LastIndex(authority, "@")+1:], "?")
	return scheme + "://" + rest
}
