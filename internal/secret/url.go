package secret

import (
	"net/url"
	"strings"
)

// URL returns an address without the parts that may be credentials: the user, the password and the query.
func URL(address string) string {
	scheme, rest, found := strings.Cut(address, "://")
	if !found {
		return address // such as git@host:path
	}
	// In an address that does not parse, the password may have any character.
	authority := rest
	if _, err := url.Parse(address); err == nil {
		authority = rest[:strings.IndexAny(rest+"/", "/?#")]
	}
	rest, _, _ = strings.Cut(rest[strings.LastIndex(authority, "@")+1:], "?")
	return scheme + "://" + rest
}
