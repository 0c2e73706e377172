package knowntools

import "github.com/driftd/driftd/internal/wildcard"

// scriptManagers are the names that HTTP and Kubernetes libraries send when a program gives none of its own.
var scriptManagers = []string{
	"Go-http-client", "HTTPie", "OpenAPI-Generator", "Python-urllib", "Ruby", "Swagger-Codegen", "Wget",
	"axios", "node", "python-httpx", "python-requests", "undici",
}

// IsScript reports whether a field manager is likely to be someone's script, and no operator.
func IsScript(manager string) bool { return wildcard.MatchAny(scriptManagers, manager) }
