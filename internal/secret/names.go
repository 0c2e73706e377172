package secret

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// credentialEndings end the name of a credential, however its words are joined: PGPASSWORD, apiKey, client-secret.
var credentialEndings = []string{
	"password", "passwords", "passwd", "passphrase", "passwordhash", "requirepass", "masterauth",
	"secret", "token", "credential", "credentials", "authorization", "basicauth", "clientkeydata",
	"apikey", "apikeys", "appkey", "accesskey", "accountkey", "authkey", "encryptionkey", "licensekey", "masterkey",
	"privatekey", "secretkey", "secretkeybase", "sharedkey", "signingkey",
}

// credentialWords count only as a whole last word, since other words end in them: bypass, compass.
var credentialWords = []string{"pass", "pwd", "pw"}

// harmlessEndings look like the above, and name a Secret, a server or a setting.
var harmlessEndings = []string{
	"existingsecret", "pullsecret", "tlssecret", "certsecret", "certificatesecret", "fromsecret",
	"automountserviceaccounttoken", "proxypass", "fastcgipass", "uwsgipass", "grpcpass",
}

// qualifiers may follow a credential's name, to say which one it is or in what form: DB_PASSWORD_PROD, tokenV2.
// Digits are left out, so "b" and "base" stand for B64 and BASE64.
var qualifiers = []string{
	"prod", "production", "stage", "staging", "dev", "test", "qa", "old", "new", "current", "previous", "next",
	"primary", "secondary", "replica", "readonly", "ro", "rw", "admin", "root", "value", "b", "base", "v",
}

// stems are short texts of which every credential's name has one.
var stems = []string{"pass", "pw", "secret", "token", "key", "credential", "auth"}

// mayNameCredential is a quick test that rules out most text.
func mayNameCredential(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(text, stem) })
}

// isCredentialName reports whether a variable or a key of this name holds a credential.
func isCredentialName(name string) bool {
	if !mayNameCredential(name) {
		return false
	}
	name = withoutQualifiers(name)
	joined := strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
	endsIn := func(ending string) bool { return strings.HasSuffix(joined, ending) }
	switch {
	case slices.ContainsFunc(harmlessEndings, endsIn):
		return false
	case slices.ContainsFunc(credentialEndings, endsIn):
		return true
	}
	return slices.ContainsFunc(credentialWords, endsIn) &&
		slices.Contains(credentialWords, strings.ToLower(lastWord.FindString(name)))
}

func withoutQualifiers(name string) string {
	name = strings.TrimRight(name, "_.-0123456789")
	for _, qualifier := range qualifiers {
		if at := len(name) - len(qualifier); at > 0 && strings.EqualFold(name[at:], qualifier) {
			return withoutQualifiers(name[:at])
		}
	}
	return name
}

var (
	lastWord = regexp.MustCompile(`([A-Z]+|[A-Z]?[a-z]+)$`)
	// noCredential matches a switch, and what only says where a credential is: a
	// variable, a template or a mounted file.
	noCredential = regexp.MustCompile(`^((?i:|true|false|yes|no|on|off|none|null|~)|` +
		`\$\(\w+\)|\$\{[\w.:]+\}|\$[A-Z_]+|\{\{[^{}]*\}\}|/(etc|var|run|mnt|opt|vault|secrets?)/[\w./-]+)$`)
	objectName = regexp.MustCompile(`^([-a-z0-9]+/)?[-.a-z0-9]+$`)
)

// isCredential reports whether a name says that its value is a credential, and the value can be one.
func isCredential(name, value string) bool {
	if !isCredentialName(name) || noCredential.MatchString(value) {
		return false
	}
	// An annotation such as nginx.ingress.kubernetes.io/auth-secret names a Secret.
	namesSecret := strings.Contains(name, "/") && strings.HasSuffix(name, "-secret") &&
		objectName.MatchString(value) && isWords(value)
	isWorkingFolder := name == "PWD" && strings.HasPrefix(value, "/") && !strings.ContainsAny(value, " \t=:")
	return !namesSecret && !isWorkingFolder
}
