"""A second model-written batch, made after the rules were tuned. Do not tune on it: write a new one.

`python -m tests.unit.core.secret_forms_unseen` prints the rates of both batches, and what was misjudged.
"""

from teamgraph_core.redaction import redact
from tests.unit.core import secret_forms
from tests.unit.core.secret_forms import filled, rows

FORMS = rows(r"""
settings.DATABASES['default']['PASSWORD'] = '<P>'
conf.set("spark.hadoop.fs.s3a.secret.key", "<K>")
viper.SetDefault("jwt.secret", "<K>")
builder.withPassword("<P>").build()
config :app, Repo, password: "<P>"
:secret_token => '<K>',
let api_key = String::from("<K>");
private static final String SIGNING_KEY = "<K>";
DriverManager.getConnection(url, "root", "<P>");
openai.api_key = '<K>'
new Stripe('<K>')
ALGOLIA_ADMIN_KEY: <K>
DATADOG_APP_KEY='<K>'
ARG NPM_TOKEN=<K>
heroku config:set MAILGUN_KEY=<K>
helm install db --set auth.rootPassword=<P>
terraform apply -var 'db_password=<P>'
git config --global github.token <K>
podman login quay.example -u bob -p <P>
mariadb-dump --user=bob --password=<P> shop
wget --http-password <P> https://example.com/a
smbclient //host/share -U bob%<P>
7z a -p<P> out.7z dir
nmcli dev wifi connect Home password <P>
vault kv put secret/db password=<P>
aws ssm put-parameter --name /prod/db-password --value <P>
snmpwalk -v3 -u bob -A <P> host
gpg --batch --passphrase <P> -d file.gpg
plink -pw <P> bob@host
ALTER USER postgres PASSWORD '<P>';
GRANT ALL ON shop.* TO bob IDENTIFIED BY "<P>";
CHANGE MASTER TO MASTER_PASSWORD='<P>';
INSERT INTO users (name, password) VALUES ('bob', '<P>');
db.createUser({user: "bob", pwd: "<P>"})
<user username="bob" password="<P>" roles="admin"/>
<ClientSecret>⏎  <K>⏎</ClientSecret>
<string name="maps_api_key"><K></string>
{⏎  "Key": "SERVICE_TOKEN",⏎  "Value": "<K>"⏎}
  - key: SESSION_SECRET⏎    value: '<K>'
default login anonymous password <P>
localhost:5433:*:app:<P>
Use this key for the sandbox: <K>
The admin password's <P>, don't share it
our Stripe secret key is "<K>"
you can sign in as bob / <P>
the wifi passphrase was <P> last week
cookie: _ga=1; JSESSIONID=<K>
fetch(url, {headers: {Cookie: 'auth=<K>'}})
PRIVATE-TOKEN: <K>
Ocp-Apim-Subscription-Key: <K>
""")

LOOK_ALIKES = rows(r"""
const accessToken = auth0Client;
const secret = await kms2.decrypt(blob);
token = jwt_v2
this.apiKey = options.apiKey2;
password = form.password2.data
key = md5sum
Token: t1.Token,
secretKey := cfg.S3SecretKey
let token: Token2 = lexer.next();
val password: CharArray? = null
def login(user, password=None):
session["token"] = new_token
config.set("password", prompt())
assert user.check_password(raw2)
"passwordHint": "At least 8 characters"
password_reset_timeout = 259200
TOKEN_EXPIRY_SECONDS=86400000
KEY_PREFIX = "shop:v2:"
I18N_KEY = "checkout.step2.title"
PARTITION_KEY=tenant_id
SSH_KEY=~/.ssh/id_ed25519
AWS_KMS_KEY=alias/app-prod
TOKEN_TYPE = "Bearer"
tokenizer = "cl100k_base"
token: 'punctuation.bracket'
key: 'F12',
credentials: 'same-origin',
auth: oauth2
existingSecret: postgres-credentials
secret: tls-wildcard-2024
password: !vault |
password: <%= ENV['DB_PASSWORD'] %>
export GITHUB_TOKEN="$(gh auth token)"
mysql -h db -P 3306 -u root -p
psql -p 5432 -U bob shop
docker login -u bob -p "$TOKEN"
redis-cli -p 6380 ping
curl -u "$USER:$PASS" https://example.com
ALTER TABLE users ADD COLUMN password_hash CHAR(60);
PRIMARY KEY (id2)
<password></password>
<key>CFBundleVersion</key><string>20240101a</string>
- name: TOKEN_URL⏎  value: https://example.com/oauth2
(?i)secret\s*[:=]\s*\S{8,}
token="[0-9a-f]{40}"
The password is hashed with bcrypt.
my password is wrong
The token is valid for 3600s.
Pass the key to sha256sum first.
Cookie: name=value; name2=value2
""")

if __name__ == "__main__":
    for name, forms, alikes in (
        ("Tuned", secret_forms.FORMS, secret_forms.LOOK_ALIKES),
        ("Unseen", FORMS, LOOK_ALIKES),
    ):
        missed = [form for form in forms if any(secret in redact(text) for text, secret in filled(form))]
        harmed = [text for text in alikes if redact(text) != text]
        print(f"{name}: {len(missed)} of {len(forms)} forms missed, {len(harmed)} of {len(alikes)} look-alikes changed")
        print(*(f"  {text!r}" for text in (*missed, *harmed)), sep="\n")
