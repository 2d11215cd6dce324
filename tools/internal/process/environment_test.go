package process

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func filtered(environ ...string) []string {
	return withoutSecrets(environ, func(string) bool { return false })
}

func TestSecretsAreWithheldByName(t *testing.T) {
	for name := range strings.FieldsSeq(`ANTHROPIC_API_KEY OPENAI_KEY GITHUB_TOKEN AWS_SECRET_ACCESS_KEY AWS_ACCESS_KEY_ID AWS_SESSION_TOKEN
		PGPASSWORD MYSQL_PWD DB_PASS npm_config__authToken apiKey SECRET_KEY_BASE API_KEY2 API_KEYS AZURE_DEVOPS_EXT_PAT SENTRY_DSN
		SLACK_WEBHOOK_URL ANTHROPIC_CUSTOM_HEADERS DOCKER_AUTH_CONFIG BW_SESSION OP_SESSION_me TF_TOKEN_app_terraform_io SSHPASS GOOGLE_CREDENTIALS`) {
		assert.Empty(t, filtered(name+"=/hunter2"), name)
	}
}

func TestSecretsAreWithheldByValue(t *testing.T) {
	for _, value := range []string{
		"sk-ant-" + strings.Repeat("a", 30), "ghp_" + strings.Repeat("a", 36), "Server=db;User Id=me;Password=hunter2", "host=db password=hunter2",
		"https://example.com/?access_token=hunter2", "AccountName=a;AccountKey=hunter2", "-Dhttp.proxyPassword=hunter2",
		"-----BEGIN RSA PRIVATE KEY-----\nhunter2", `{"client_secret": "hunter2"}`, "Authorization: Basic hunter2",
		"me:hunter2@tcp(db)/app", "postgres://me:hun/ter2@db/app",
	} {
		assert.Empty(t, filtered("SETTING="+value), value)
	}
}

func TestURLsLoseOnlyTheirLogin(t *testing.T) {
	for value, want := range map[string]string{
		"postgres://me:hunter2@db:5432/app":                "postgres://db:5432/app",
		"redis://:hun@ter2@cache":                          "redis://cache",
		"https://hunter2@example.com/a.git":                "https://example.com/a.git",
		"https://a:b@one.test,https://c:d@two.test,direct": "https://one.test,https://two.test,direct",
	} {
		assert.Equal(t, []string{"URL=" + want}, filtered("URL="+value))
	}
}

func TestOrdinaryVariablesPass(t *testing.T) {
	environ := []string{
		"PATH=/opt/keys/bin:/bin", "PWD=/gone", "OLDPWD=/gone", "SSH_AUTH_SOCK=/gone", "XAUTHORITY=/gone", "GIT_AUTHOR_EMAIL=me@example.com",
		"GOPRIVATE=example.com", "GOAUTH=netrc", "TOKENIZERS_PARALLELISM=false", "MAX_THINKING_TOKENS=4096", "KEYTIMEOUT=10", "PASSWORD_STORE_DIR=/gone",
		"GOOGLE_APPLICATION_CREDENTIALS=" + t.TempDir(), "AWS_WEB_IDENTITY_TOKEN_FILE=token", "SKIP_AUTH=true", "DBUS_SESSION_BUS_ADDRESS=unix:path=/run/bus",
		"DOCKER_HOST=ssh://me@host", "REGISTRY=https://host:8443/@scope", "PYTHON_KEYRING_BACKEND=null", "GIT_CONFIG_KEY_0=user.name", "GIT_CONFIG_VALUE_0=Me",
		"GIT_SSH_COMMAND=ssh -o StrictHostKeyChecking=no -o PasswordAuthentication=no", "=C:=C:\\", "_=/bin/env",
	}
	assert.Equal(t, environ, filtered(environ...))
}

func TestAWithheldGitSettingStaysWhole(t *testing.T) {
	assert.Equal(t, []string{"GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_KEY_0=toolbatch.withheld", "GIT_CONFIG_VALUE_0="},
		filtered("GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=AUTHORIZATION: basic hunter2"))
}
