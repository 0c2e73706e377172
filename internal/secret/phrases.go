package secret

import "strings"

// Phrases are the parts of one program's messages that hold no value. Where a message may quote a Secret, only
// those are shown. Searching it for known values instead would miss one that is old, cut short or encoded anew.
type Phrases struct{ pattern pattern }

func phrases(patterns ...string) Phrases {
	return Phrases{lazy(strings.Join(patterns, "|"))}
}

// In returns the phrases that a message has, in its order.
func (p Phrases) In(message string) []string { return p.pattern().FindAllString(message, -1) }

// yamlPhrases are those of the YAML library that Helm and client-go share.
const yamlPhrases = `yaml: line \d+: [a-z ',:-]+|unknown anchor|contains itself|excessive aliasing|invalid map key`

// KubeconfigPhrases are for client-go's loader, which may quote all of a file's users.
var KubeconfigPhrases = phrases(
	yamlPhrases, `error loading config file "[^"]*"`, `duplicate name "[^"]*"`,
	`cannot unmarshal \w+ into Go (struct field [\w.-]+|value)`, `illegal base64 data`,
	`no kind "\w*" is registered for version "[\w./]*"`,
	`permission denied`, `is a directory`, `too many levels of symbolic links`,
)

// ChartPhrases are for Helm's loader of charts and values.
var ChartPhrases = phrases(
	yamlPhrases, `cannot load [\w.-]+`, `error unpacking (subchart )?(tar )?[\w.-]+( in [\w.-]+)?`,
	`Chart.yaml file is missing`, `validation: [^"]*`, `cannot unmarshal \w+ into Go`,
)

// TemplatePhrases are for the execution of a chart's templates.
var TemplatePhrases = phrases(
	`at <[$\w]*(\.\w+)+>`, `error calling \w+`, `nil pointer evaluating`, `can't evaluate field`, `range can't iterate`,
	`wrong type for value`, `wrong number of args`, `invalid value`, `incompatible types`, `index out of range`,
	`no template`, `cannot parse template`, `nested reference`,
)

// ServerPhrases are for the API server, which relays whatever a webhook says.
var ServerPhrases = phrases(
	"admission webhook", "denied the request", "failed calling webhook", "ValidatingAdmissionPolicy",
	"is forbidden", "Unauthorized", "not found", "already exists", "exceeded quota", "is being terminated",
	"is invalid", "field is immutable", "Required value", "Invalid value", "Too long", "unknown field",
	"illegal base64 data", "cannot unmarshal", "expected string", "field not declared in schema",
	"the object has been modified", "conflict",
	"connection refused", "connection reset", "no such host",
	"deadline exceeded", "context canceled", "timeout", "x509",
)

// resourceID matches kustomize's Kind.version.group/name.namespace.
const resourceID = `[A-Z][\w.\[\]-]*/[\w.:\[\]-]*[\w\]]`

// KustomizePhrases are for kustomize, which quotes literals, patches and whole objects.
var KustomizePhrases = phrases(
	`unknown field "[A-Za-z]{1,40}"`,
	`cannot unmarshal \w+ into Go struct field [\w.]+`,
	`cannot unmarshal \w+ into Go value`,
	`may not add resource with an already registered id(: `+resourceID+`)?`,
	`(failed to find unique target for patch|no resource matches strategic merge patch|no matches for Id) "?`+
		resourceID,
	`namespace transformation produces ID conflict`,
	`does not exist; cannot merge or replace`,
	`behavior must be merge or replace`,
	`illegally repeats the key`,
	`invalid literal source`,
	`is not a valid key name`,
	`invalid utf8 bytes`,
	`(add|remove|replace|move|copy|test) operation does not apply`,
	`doc is missing (path|key)`,
	`testing value \S+ failed`,
	`unable to parse SM or JSON patch`,
	`must specify a target for JSON patch`,
	`(missing|must have a) (metadata\.name|kind|apiVersion)`,
	`missing Resource metadata`,
	`mapping key "[\w./-]{1,60}" already defined`,
	`nothing selected by `+resourceID,
	`unable to find field "[\w.]+" in replacement target`,
	`is missing for replacement source`,
	`field specified in var`,
	`cycle detected`,
	`trouble configuring builtin \w+`,
	`is not in or below`,
	`new root '[^']*' cannot be absolute`,
	`unable to find one of 'kustomization.yaml', 'kustomization.yml' or 'Kustomization' in directory '[^']*'`,
	`Found multiple kustomization files`,
	`expected kind (!= )?'Component'`,
	`kind should be Kustomization or Component`,
	`apiVersion for \w+ should be [\w./]+`,
	`MalformedYAMLError|yaml: line \d+`,
)
