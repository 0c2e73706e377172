package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/object"
)

var (
	configMap = object.ID{Kind: "ConfigMap", Namespace: "shop", Name: "settings"}
	login     = object.ID{Kind: "Secret", Namespace: "shop", Name: "wordpress-login"}
)

// hiddenBetween turns "a «b» c" into the text, and what may be shown of it.
func hiddenBetween(marked string) (text, shown string) {
	for part := range strings.SplitSeq(marked, "«") {
		hidden, rest, found := strings.Cut(part, "»")
		if found {
			text, shown = text+hidden+rest, shown+Hidden+rest
		} else {
			text, shown = text+part, shown+part
		}
	}
	return text, shown
}

func TestTextHidesCredentialsAndNothingElse(t *testing.T) {
	for _, marked := range []string{
		"password = «two words»\npool = 5\n",
		"db:\n  adminPassword: \"«x y»\" # note\n  host: db\n",
		"export PGPASSWORD='«x»'\r\nDB_PASS=«y»\r\nbypass=on_error",
		`{"user":"ada","apiKey":"«k»","n":1}`,
		`{\"token\":«\"k\"}»`,
		"postgres://app:«p@ss»@db:5432/app?sslmode=off",
		"redis://:«a/b+c»@cache",
		"app:«pw»@tcp(db:3306)/shop",
		"app:«pw»@unix(/run/mysqld.sock)/shop app:«pw»@(db)/shop app:«pw»@/shop",
		"user:«orange»@example.com", "sip:«ada:orange»@example.com", "user:«password»@host",
		"app:«orange»@db.example.com", "app:«orange»@db.svc",
		"--db=app:«p@s,s»@db:5432 a:«b»@10.0.0.1,c:«d»@[::1]:80 e:«f»@$(HOST)/x",
		`{"dsn":"app:«s3cr3t»@example.com","next":"app:«orange»@example.com/shop"}`,
		"https://«ghp_0123456789abcdefghij»@github.com/a",
		"https://host/a?access_token=«t»&page=2",
		"Server=db;Password=«pw»;Pooling=true",
		"run --password=«pw» --token «t» --port 80",
		"--password=«pw» --port=80",
		"-Dspring.datasource.password=«pw» -Xmx1g",
		"curl -H 'Authorization: «Basic YTpi»' host",
		"<user>ada</user><password>«pw»</password>",
		"port 6379\nrequirepass «pw»\n",
		"env:\n- name: API_TOKEN\n  value: «t»\n- name: MODE\n  value: fast\n",
		"private_key: |\n  «a\n  b»\nport: 1\n",
		"-----BEGIN RSA PRIVATE KEY-----\n«AAAA\nBBBB»\n-----END RSA PRIVATE KEY-----\n",
		"url: https://hooks.slack.com/services/«T0/B0/xyz»",
		"postgres://ada@corp:«pw»@db/app mongodb://app:«p'w»@db",
		"jdbc:oracle:thin:scott/«tiger»@db:1521:x",
		"curl -s -u ada:«pw» host\nmysql -h db -uroot -p«pw» shop",
		"CREATE USER ada WITH PASSWORD '«pw»'; CREATE USER bob IDENTIFIED BY '«pw»';",
		`{"auths":{"registry":{"auth":"«YTpi»"}}}`,
		`proxy_set_header Authorization "«Basic YTpi»";`,
		"define('DB_PASSWORD', '«pw»'); define('DB_HOST', 'db');",
		"password = \"\"\"\n«pw»\n\"\"\"\nport = 1",
		"API key = «k»\nsort key = name\n",
		"password:\n  «pw»\nport:\n  5432\n",
		"spring.datasource.password:«pw»\nhost:db\n",
		"UID=sa;PWD=«pw»;Server=db", "Server=db;Password=«two words»;x=1", "Server=db;Pwd=«{a;b}»;x=1",
		"sshpass -p «pw» ssh -p 22 host", "docker login -u ada -p «pw» registry; ssh -p 22 host",
		"«ghp_0123456789abcdefghij» «xoxb-0123456789-abcdefghij» ghp_short",
		"«eyJhbGciOiJub25lIn0.eyJzdWIiOiJhZGEifQ.c2lnbmF0dXJl» eyJhbGciOiJub25lIn0",
		"nats://«0123456789abcdefghij»@nats:4222",
		"https://host/a?sv=1&sig=«0123456789abcdefghij%3D»&X-Amz-Signature=«0123456789abcdefghij»",
		"https://host/a?key=«0123456789abcdefghij»&page=2",
		"https://discord.com/api/webhooks/«1/x» https://api.telegram.org/bot«1:x»/send",
		"https://a.webhook.office.com/webhookb2/a@b/IncomingWebhook/«x/y»",
		"app -token «t» -v; redis-cli -h cache -a «pw» ping",
		"curl -H 'Authorization:token «t»' -H 'authorization:bearer «t»' -H 'X-Api-Key:«k»' host",
		"proxy_set_header X-Api-Key «k»;",
		"<name>db.password</name>\n<value>«pw»</value>",
		"a:\n  password: &pw >- # note\n    «pw»\n  client-key-data: «k»\n",
		"password:\r\n  «pw»\r\nDB_PASS2=«pw»\r\n",
		"DB_PASSWORD_PROD=«pw»\nDB_PASS_RO_OLD=«pw»\napiTokenV2: «t»\nPASSWORD_B64=«cHc=»\n",
		"İ password = «pw»", "env PWD=/app TOKEN=«t»", "PWD=«/app TOKEN=t»",

		"PWD=/home/ada", "the authorization token has expired", "https://host/a?key=name&sig=1",
		"proxy_set_header Authorization $http_authorization;",
		"secretName: tls\nexistingSecret: db\ntokenTTL: 5m\npassword_file: x\n",
		"automountServiceAccountToken: false",
		"BYPASS_PROD=a\nimagePullSecretProd: b\nTOKEN_RENEW=1h\nSECRET_NAME_PROD=c\n",
		"password: ${DB_PASSWORD}\ntoken: $(TOKEN)\nsecret: /etc/app/secret\npass:\n",
		"secret:\n  name: a\ntoken: {path: x}",
		"registry/vault-token:1.2 http://host:8080/a@b postgres://app:$(PW)@db",
		"mounts the\n  token into.\n",
		"mysql -h db -p shop; mkdir -p/data\nvault-token:1.2\nsecret:\n  items:\n  - a\n",
		"proxy_pass http://backend;\n",
		"nginx:1.27@sha256:0a1b2c registry:5000/shop/web:1@sha256:12345 web@sha256:ab,db:2@sha256:cd",
		"ada@example.com mailto:ada@mail.example.com oidc:ada.l+x@example.com,oidc:bo@example.co.uk",
		"serviceAccount:ci@shop.iam.gserviceaccount.com git@github.com:shop/web.git npm:left-pad@1.3.0 app:$(PW)@db",
	} {
		text, want := hiddenBetween(marked)
		if got := (*Known)(nil).Text(text); got != want {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestAnEncodedFileIsHiddenIfItHasACredential(t *testing.T) {
	for file, want := range map[string]bool{"password = pw\npool = 5\n": true, "pool = 5\n": false} {
		value, _ := json.Marshal([]byte(file))
		if _, got := (*Known)(nil).Mask(configMap, fieldpath.MakePathOrDie("binaryData", "app.ini"), value); got != want {
			t.Errorf("%q: masked is %t", file, got)
		}
	}
}

func TestKnownValuesAreHiddenAsFarAsTheyAreSecret(t *testing.T) {
	var known Known
	known.Add(login, map[string]string{
		"password": "Xq7v&T2mKp9w\n", "old-password": "wordpress", "pin-token": "4711", "k": "hunter2",
		"username": "admin", "port": "5432", "debug": "true", "database": "orders", "url": "mysql://a:s3cr3tpw@db/x",
	})
	for _, marked := range []string{
		"«Xq7v&T2mKp9w»", "-p«Xq7v&T2mKp9w» -h db", "q=«Xq7v%26T2mKp9w»", "x«hunter2»x", "a «s3cr3tpw» b",
		"«" + base64.StdEncoding.EncodeToString([]byte("ab:hunter2")) + "»",
		"«4711»", "«wordpress»", "«orders»",
		"wordpress:6", "port 4711", "orders-api", "admin", "5432", "true",
	} {
		text, want := hiddenBetween(marked)
		if got := known.Text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestKnownKeepsFormerValuesWithinBounds(t *testing.T) {
	var known Known
	for i := range 1000 {
		if !known.Add(login, map[string]string{"password": fmt.Sprintf("r0tated%04d", i)}) {
			t.Fatalf("value %d is not new", i)
		}
	}
	if known.Add(login, map[string]string{"password": "r0tated0999"}) {
		t.Error("the present value is new")
	}
	if known.Text("r0tated0998") != Hidden || known.Text("r0tated0001") == Hidden || len(known.uses) > 2*formerEntries {
		t.Errorf("it holds %d values, or the wrong ones", len(known.uses))
	}
}

func TestMaskChange(t *testing.T) {
	var known Known
	known.Add(login, map[string]string{"password": "Xq7vT2mKp9w"})
	path := fieldpath.MakePathOrDie
	variable := func(name string) fieldpath.Path { return path("env", fieldpath.KeyByFields("name", name), "value") }
	for name, c := range map[string]struct {
		id                  object.ID
		path                fieldpath.Path
		before, after, want string
	}{
		"a variable":       {configMap, variable("DB_PASSWORD"), `"a"`, `"b"`, `"(hidden)" "(hidden)"`},
		"a plain variable": {configMap, variable("PASSWORD_FILE"), `"a"`, `"b"`, `"a" "b"`},
		"a key":            {configMap, path("data", "api-key"), ``, `"b"`, ` "(hidden)"`},
		"a number":         {configMap, path("spec", "password"), `1234`, ``, `"(hidden)" `},
		"a role's members": {configMap, path("spec", "members"), `["user:ada@example.com"]`, `["app:pw@example.com"]`,
			`["user:ada@example.com"] ["app:(hidden)@example.com"]`},
		"a switch": {configMap, path("automountServiceAccountToken"), `false`, `true`, `false true`},
		"references": {configMap, path("spec"), ``, `{"secret":{"secretName":"a"},"secretKeyRef":{"key":"password","name":"b"}}`,
			` {"secret":{"secretName":"a"},"secretKeyRef":{"key":"password","name":"b"}}`},
		"an ingress's Secret": {configMap, path("metadata", "annotations", "nginx.io/auth-secret"), `"a"`, `"b"`, `"a" "b"`},
		"a list of variables": {configMap, path("env"), ``, `[{"name":"TOKEN","value":"a"},{"name":"N","value":"1"}]`,
			` [{"name":"TOKEN","value":"(hidden)"},{"name":"N","value":"1"}]`},
		"arguments": {configMap, path("args"), ``, `["--token","a","--port","1"]`, ` ["--token","(hidden)","--port","1"]`},
		"an embedded Secret": {configMap, path("spec"), ``, `{"data":{"a":"eA=="},"kind":"Secret"}`,
			` {"data":{"a":"(hidden)"},"kind":"Secret"}`},
		"beside a password": {configMap, path("data", "ini"), `"pass=a\nn=1"`, `"pass=a\nn=2"`, `"pass=(hidden)\nn=1" "pass=(hidden)\nn=2"`},
		"the password too": {configMap, path("data", "ini"), `"pass=a\nn=1"`, `"pass=b\nn=2"`,
			`"pass=(hidden)\nn=1" "pass=(hidden, changed)\nn=2"`},
		"a successor":          {configMap, path("data", "a"), `"Xq7vT2mKp9w"`, `"next"`, `"(hidden)" "(hidden)"`},
		"a successor in text":  {configMap, path("args"), `["-pXq7vT2mKp9w","-v"]`, `["-pnext","-w"]`, `["-p(hidden)","-v"] ["-p(hidden, changed)","-w"]`},
		"a Secret's data":      {login, path("data", "a"), `"eA=="`, `"eQ=="`, `"(hidden)" "(hidden)"`},
		"a Secret's label":     {login, path("metadata", "labels", "a"), `"x"`, `"y"`, `"x" "y"`},
		"a label never stored": {login, path("metadata", "labels", "a"), `"x"`, ``, `"(hidden)" `},
		"the mask's own text":  {configMap, path("data", "a"), `"x"`, `"(hidden)!"`, `"x" "(hidden)!"`},
	} {
		raw := func(text string) json.RawMessage {
			if text == "" {
				return nil
			}
			return json.RawMessage(text)
		}
		before, after, masked := known.MaskChange(c.id, c.path, raw(c.before), raw(c.after))
		if got := string(before) + " " + string(after); got != c.want || masked != (got != c.before+" "+c.after) {
			t.Errorf("%s: got %s, masked %t; want %s", name, got, masked, c.want)
		}
	}
}

func TestTheQuickTestLetsEveryNameThrough(t *testing.T) {
	for _, name := range slices.Concat(credentialEndings, credentialWords) {
		if !isCredentialName("db_" + name) {
			t.Errorf("db_%s is not a credential's name", name)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("a:\n  token: |\n    x\n--password 'y' redis://:z@h")
	var known Known
	known.Add(login, map[string]string{"password": "hunter2!"})
	f.Fuzz(func(t *testing.T, text string) {
		if got := known.Text(text + "hunter2!"); strings.Contains(got, "hunter2!") {
			t.Errorf("%q became %q", text, got)
		}
	})
}
