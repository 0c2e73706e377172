package rules

import "testing"

func TestPlaceholders(t *testing.T) {
	for _, c := range []struct {
		field, declared, live string
		instructs, unfilled   bool
	}{
		{"value", "CHANGEME", "real", true, false},
		{"value", "__API_URL__", "https://api", true, false},
		{"url", "postgres://app:change-me@db", "postgres://app:real@db", true, false},
		{"app.ini", "user = a\npassword = REPLACE_ME\n", "user = a\npassword = real\n", true, false},
		{"app.ini", "password = CHANGEME\npool = 5", "password = CHANGEME\npool = 9", false, false},
		{"notes", "# replace this file, or change me later\n<input placeholder='x'> exchangemessage", "", false, false},
		{"regex", "__meta_kubernetes_pod_name__", "x", false, false},

		{"value", "{{ .Host }}", "db", false, true},
		{"host", "shop.$DOMAIN", "shop.example", false, true},
		{"value", "<your-host>", "db", false, true},
		{"image", "gcr.io/PROJECT_ID/web:1", "gcr.io/shop/web:1", false, true},
		{"image", "web:IMAGE_TAG", "web:7", false, true},
		{"image", "minio:RELEASE.2024-01-05T22-17-24Z", "minio:1", false, false},
		{"value", "/run/DB_PASSWORD", "/run/db", false, false},
		{"value", "$(POD_IP)", "0.0.0.0", false, false},
		{"value", "<b>shop</b>", "shop", false, false},
		{"password", "{{ .new }}", "{{ .old }}", false, false},
		{"summary", "{{ $labels.pod }} is down", "down", false, false},
		{"auth", "ada:$2y$10$KP.x7Qz", "ada:$2y$10$aB3", false, false},
		{"password", "x7$KP!q", "y8Lm2", false, false},
		{"script", "cd $HOME", "cd /", false, false},
	} {
		declared, live := []string{c.declared}, []string{c.live}
		got := [2]bool{losesInstruction(declared, live), hasUnfilledToken(c.field, declared, live)}
		if want := [2]bool{c.instructs, c.unfilled}; got != want {
			t.Errorf("%q over %q: instructs and unfilled are %v, want %v", c.declared, c.live, got, want)
		}
	}
}
