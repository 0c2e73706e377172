package repository

import (
	"regexp"
	"strings"
)

var (
	scheme = regexp.MustCompile(`^[a-z][a-z0-9+.-]*://`)
	port   = regexp.MustCompile(`:\d+$`)
)

// normalizeURL gives the same text for the HTTPS, SSH and scp forms of one repository.
func normalizeURL(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	hasScheme := scheme.MatchString(url)
	host, path, _ := strings.Cut(scheme.ReplaceAllString(url, ""), "/")
	host = host[strings.LastIndex(host, "@")+1:]
	if hasScheme {
		host = port.ReplaceAllString(host, "")
	}
	url = strings.TrimRight(strings.TrimSuffix(strings.Replace(host, ":", "/", 1), "/")+"/"+path, "/")
	return strings.TrimSuffix(url, ".git")
}
