"""Model-written ways to give a secret, and text that only resembles one. The rules were tuned on these.

In a form, `<P>` stands for a password and `<K>` for a generated key. `⏎` is a line break.
"""

# Made up, and put into the forms at run time so that no scanner takes this file for a leak.
PASSWORDS = ("hunter22x", "Tr0ub4dor!3", "Winter2031", "q8Zr" + "T2vLx9Km")
KEYS = (
    "Zx81Qw72Er63" + "Ty54Ui45Op36As27",
    "9f86d081884c7d65" + "9a2feaa0c55ad015",
    "wJalrXUtnF/K7MD" + "ENG+bPxRfiCYzq8",
)


def rows(table):
    return [line.replace("⏎", "\n") for line in table.strip().splitlines()]


def filled(form):
    """Return the form with each made-up secret, as pairs of the text and the secret."""
    mark, secrets = ("<P>", PASSWORDS) if "<P>" in form else ("<K>", KEYS)
    return [(form.replace(mark, secret), secret) for secret in secrets]


FORMS = rows(r"""
app.config['SECRET_KEY'] = '<P>'
os.environ["OPENAI_KEY"] = "<K>"
$config['db']['password'] = '<P>';
ENV[:api_token] = "<K>"
headers["X-Api-Key"] = "<K>"
props.setProperty("db.password", "<P>");
dataSource.setPassword("<P>");
client.setApiKey("<K>")
define('DB_PASSWORD', '<P>');
os.getenv("SECRET_KEY", "<K>")
SECRET_KEY = os.environ.get('SECRET_KEY') or '<P>'
const secret = process.env.JWT_SECRET || '<P>';
password: str = "<P>"
const apiKey: string = "<K>";
var password string = "<P>"
char password[] = "<P>";
#define WIFI_PASSWORD "<P>"
token := "<K>"
if password == "<P>":
connect(host="db", passwd="<P>")
requests.get(url, auth=("bob", "<P>"))
smtp.login("bob@example.com", "<P>")
API_KEY = (⏎    "<K>"⏎)
auth: { user: 'bob', pass: '<P>' }
OPENAI_KEY=<K>
export MAPS_KEY="<K>"
stripeKey: '<K>',
encryption_key = <K>
SECRET_KEY_BASE=<K>
DB_PASSWORD_PROD=<P>
PGPASSWORD=<P> psql -h db
docker run -e MYSQL_PWD=<P> app
DB_PASS=${DB_PASS:-<P>}
$env:API_KEY = "<K>"
setx API_KEY <K>
ENV DB_PASSWORD <P>
java -Ddb.password=<P> -jar app.jar
spring.datasource.password=<P>
[client]⏎password = <P>⏎
Server=db;User Id=sa;Password=<P>;
//registry.example.com/:_authToken=<K>
requirepass <P>
aws configure set aws_secret_access_key <K>
npm config set //registry.example.com/:_authToken <K>
mysql -u root -p<P> shop
mysqldump -h db \⏎  -p'<P>' shop
subprocess.run(["mysql", "-p<P>"])
docker login -u bob -p <P> registry.example.com
az login --service-principal -u app -p <P>
sshpass -p <P> ssh -p 2222 bob@host
redis-cli -h cache -a <P> ping
mongosh -u bob -p <P>
sqlcmd -S db -U sa -P '<P>'
ldapsearch -D cn=admin -w <P>
curl -u bob:<P> https://example.com
htpasswd -bc .htpasswd bob <P>
openssl pkcs12 -export -passout pass:<P>
keytool -list -storepass <P>
unzip -P <P> backup.zip
echo <P> | docker login -u bob --password-stdin
echo 'bob:<P>' | chpasswd
gh secret set DEPLOY --body "<K>"
kubectl create secret generic db --from-literal=password=<P>
deploy --client-secret <K> --verbose
rabbitmqctl add_user bob <P>
sqlplus scott/<P>@orcl
CREATE USER bob WITH PASSWORD '<P>';
alter role bob encrypted password '<P>';
CREATE USER 'bob'@'%' IDENTIFIED BY '<P>';
ALTER USER bob IDENTIFIED WITH mysql_native_password BY '<P>';
CREATE LOGIN bob WITH PASSWORD = N'<P>';
SET PASSWORD FOR 'bob'@'localhost' = '<P>';
<password><P></password>
<wsse:Password Type="text"><P></wsse:Password>
<add key="ApiKey" value="<K>" />
<property name="password" value="<P>"/>
<name>fs.secret.key</name>⏎<value><K></value>
- name: DB_PASSWORD⏎  value: <P>
- name: STRIPE_KEY⏎  value: "<K>"
{"name": "DB_PASSWORD", "value": "<P>"}
ParameterKey=DBPassword,ParameterValue=<P>
variable "db_password" {⏎  type = string⏎  default = "<P>"⏎}
password: |⏎  <P>⏎
{"auths": {"example.com": {"auth": "<K>"}}}
machine api.example.com login bob password <P>
machine example.com⏎  login bob⏎  password <P>⏎
db.example.com:5432:shop:bob:<P>
*:*:*:postgres:<P>
my API key is <K>
The password for the staging database is <P>.
log in with password <P> and look
here's the token: <K>
I changed the password to `<P>` yesterday
**Password:** <P>
Cookie: theme=dark; sid=<K>
Set-Cookie: session=<K>; Path=/; HttpOnly
curl -b 'sid=<K>' localhost
curl -H "X-Auth-Token: <K>" localhost
req.Header.Set("Authorization", "Basic <K>")
https://maps.example.com/api?key=<K>&q=1
""")

LOOK_ALIKES = rows(r"""
const token = oauth2Response;
token = oauth2_response
let secret = sha256Digest;
password = password1
self.password = password2
password: hashedPassword,
token: base64Token,
apiKey: config.v2.apiKey,
password = request.form["password"]
token = tokens[0]
secret = load_secret(path2)
SECRET_KEY = os.environ["SECRET_KEY"]
SECRET_KEY = env("SECRET_KEY")
app.config['SECRET_KEY'] = secret_key
app.config['SECRET_KEY'] = os.urandom(24)
dataSource.setPassword(password);
props.setProperty("db.password", value);
password: str
password: Optional[str] = None
password: string;
token: Uint8Array;
pub token: Option<Token>,
key: Ed25519PrivateKey
private_key = rsa2048Key;
fields = ("username", "password", "confirmation")
request.POST.get("password", "")
getpass("Password: ")
PASSWORD_FIELD = "password"
ACCESS_TOKEN = "access_token"
CSRF_TOKEN = "X-CSRFToken"
"password": "Enter your password"
"password": "Mot de passe"
errors.password = "Must be 8 characters or more"
token_url = "/oauth2/token"
max_tokens = 100000
pad_token = "<pad>"
cache_key = "user:1234:profile"
STORAGE_KEY = "app_settings_v2"
SORT_KEY=created_at
primary_key=True
key = "Content-Security-Policy"
<li key="item-12">
key: ArrowDown
public_key = "MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE"
key: ${{ runner.os }}-pip-${{ hashFiles('x') }}
ssl_key = /etc/ssl/private/site2.key
PWD=/home/bob/project2
first_pass = "layout2d"
bypass = "cloudflare1"
API_KEY=${API_KEY}
API_KEY=$API_KEY
OPENAI_KEY=<your key>
OPENAI_KEY=your-key-here
DB_PASSWORD=
DB_PASSWORD=changeme
TOKEN=$(cat token.txt)
password: "{{ vault_password }}"
password: ********
token: ${{ secrets.GITHUB_TOKEN }}
url = f"postgres://bob:{password}@db/shop"
password="[A-Za-z0-9]+"
password\s*=\s*["'][^"']+["']
api_key = "\w{32}"
secret=".+"
mysql -p\S+
https://\w+:\w+@
Authorization: Bearer [A-Za-z0-9._-]+
mysql -u root -p shop
mysql -u root -p"$MYSQL_PASSWORD"
docker run --name mysql -p3306:3306 mysql
docker run -p 8080:80 nginx
docker login -u bob --password-stdin
ssh -p 2222 bob@host
mkdir -p build/out2
sshpass -f secret.txt ssh -p 2222 host
aws configure set region eu-west-1
Use --password PASSWORD to sign in.
the --token option takes a value
zip -r backup2.zip src
CREATE USER bob WITH PASSWORD :password;
SELECT password FROM users WHERE id = 1
password VARCHAR(255) NOT NULL,
UPDATE users SET password = $1
<password>${env.DB_PASSWORD}</password>
<label for="password">Passwort</label>
<input type="password" name="password" value="">
- name: DB_HOST⏎  value: db2.internal
- name: DB_PASSWORD⏎  valueFrom:⏎    secretKeyRef:⏎      key: password
secretName: tls-cert-2024
src/auth.py:120:12:error:undefined
my API key is missing
The password is required.
The token is base64-encoded.
the key is sha256 of the path
Passwords use PBKDF2, and the password is argon2-hashed
On this machine the password prompt hangs
all tests pass python3.12 too
Cookie: theme=dark; lang=en-GB
Set-Cookie: session=; Max-Age=0
Authorization: Bearer YOUR_ACCESS_TOKEN
""")
