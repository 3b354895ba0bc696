"""Invented secrets in their settings, and look-alikes that must stay. `§` marks the secret's place."""

import random
import string

_random = random.Random(7)


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_random.choices(alphabet, k=length))


def hexadecimal(length):
    return noise(length, "0123456789abcdef")


def lines(block):
    return [line.replace("⏎", "\n") for line in block.strip().splitlines()]


KEYS = [
    "sk-" + hexadecimal(32),
    "sk-" + "proj-" + noise(20) + "_" + noise(40),
    "sk-" + "ant-api03-" + noise(40) + "-" + noise(40) + "AA",
    "sk_" + "live_" + noise(24),
    "ghp" + "_" + noise(36),
    "github" + "_pat_" + noise(22) + "_" + noise(59),
    "glpat" + "-" + noise(20),
    "AKIA" + noise(16, string.ascii_uppercase + "234567"),
    "LTAI" + noise(20),
    "AKID" + noise(32),
    "AIza" + noise(35),
    "xoxb" + "-1234567890-1234567890123-" + noise(24),
    "hf" + "_" + noise(34, string.ascii_letters),
    "npm" + "_" + noise(36),
    "pypi" + "-AgEI" + noise(60),
    "SG" + "." + noise(22) + "." + noise(43),
    "gsk" + "_" + noise(52),
    "hvs" + "." + noise(30),
    "123456789" + ":AA" + noise(33),
    hexadecimal(32) + "." + noise(16),
    "eyJ" + noise(33) + ".eyJ" + noise(60) + "." + noise(43),
]
PASSWORDS = ["hunter2", "Tr0ub4dor&3", "P@ssw0rd!", "Xk9#mQ2$vL", "s3cr3t-pa55", "Summer2031", "qZxKvTpwRb", "admin123"]
TOKENS = [hexadecimal(32), noise(40), noise(20) + "-" + noise(11) + "_" + noise(8), noise(30) + "/" + noise(8) + "+x=="]

PASSWORD_PLACES = lines(r"""
DB_PASSWORD=§
export PGPASSWORD='§' && psql
PGPASSWORD=§ psql -h db
docker run -e MYSQL_ROOT_PASSWORD=§ -p 3306:3306 mysql
SMTP_PASS="§"
MYSQL_PWD=§
    12→REDIS_PASSWORD=§
set DB_PASS=§
setx DB_PASSWORD "§"
ENV ADMIN_PASSWORD §
$env:DB_PASSWORD = "§"
$pw = ConvertTo-SecureString "§" -AsPlainText -Force
ConvertTo-SecureString -String '§' -AsPlainText
[Environment]::SetEnvironmentVariable("DB_PASSWORD", "§", "User")
Invoke-Sqlcmd -Username sa -Password §
net user deploy § /add
tool --password § --verbose
tool --password=§
tool --db-password "§"
["tool", "--password", "§"]
java -Dspring.datasource.password=§ -jar app.jar
keytool -storepass § -list
mysql -u root -p§ shop
mysqldump -h db -uroot -p'§' shop
sshpass -p § ssh host
docker login -u me -p § registry.test
echo '§' | docker login -u me --password-stdin
echo § | sudo -S apt update
redis-cli -h cache -a § ping
sqlcmd -S db -U sa -P '§'
curl -u admin:§ https://shop.test/
curl -sS --user "admin:§" https://shop.test/
openssl pkcs12 -export -passout pass:§
htpasswd -bc .htpasswd ann §
requirepass §
machine shop.test login ann password §
db.test:5432:shop:ann:§
CREATE USER ann IDENTIFIED BY '§';
ALTER ROLE ann WITH PASSWORD '§';
postgres://ann:§@db.test:5432/shop
redis://:§@cache:6379/0
mongodb+srv://ann:§@cluster.test/db?retryWrites=true
ann:§@tcp(db:3306)/shop
jdbc:oracle:thin:scott/§@db:1521/orcl
jdbc:mysql://db/shop?user=ann&password=§&ssl=true
Server=db;User Id=sa;Password=§;Encrypt=true
Driver={SQL Server};Uid=sa;Pwd=§;
host=db user=ann password=§ dbname=shop
{"user": "ann", "password": "§"}
{'passwd': '§'}
{\"password\":\"§\"}
{"name": "DB_PASSWORD", "value": "§"}
db:⏎  password: §⏎  port: 5432
  password: "§"  # rotate
- name: DB_PASSWORD⏎  value: §
password: |⏎  §⏎port: 1
- POSTGRES_PASSWORD=§
POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-§}
[db]⏎password = "§"
[client]⏎password = §
spring.datasource.password=§
<password>§</password>
<db:Password><![CDATA[§]]></db:Password>
<add key="DbPassword" value="§" />
<property name="password">§</property>
<user name="ann" password="§"/>
connect(host="db", password="§")
password: str = "§"
const dbPassword = '§';
password := "§"
'password' => '§',
define('DB_PASSWORD', '§');
config["password"] = "§"
os.getenv("DB_PASSWORD", "§")
const password = process.env.DB_PASSWORD || "§";
source.setPassword("§");
requests.get(url, auth=("ann", "§"))
smtp.login("ann@shop.test", "§")
**Password**: §
**Password:** `§`
| password | § |
my password is §
The password for the staging database is §.
The admin password is now "§", keep it safe
I changed the password to § yesterday
log in as admin with password § and look around
Use § as the password.
user: ann, password: §
the credentials are admin / §
数据库密码是§，别告诉别人
密码：§
密码为 § 。
把密码改成§吧
账号 admin 密码 §
账号密码是 admin/§
口令是“§”
資料庫的密碼是 §
密碼設定為「§」
登入密碼：§
root 的 password 是 §
用 § 作为密码
{"密码": "§"}
pw is §
The password, if you need it, is §
Password (staging): §
Password:⏎```⏎§⏎```
redis 密码我设的 §
#define WIFI_PASSWORD "§"
let password: &str = "§";
DriverManager.getConnection(url, "root", "§")
signtool sign /p § shop.exe
https://ann@corp.test:§@proxy.test:8080
<Password value="§"/>
<setting name="Password" serializeAs="String"><value>§</value></setting>
{"passwords": ["§"]}
password: !!str §
SET PASSWORD FOR 'ann'@'%' = '§';
let pwd = String::from("§");
password := []byte("§")
PASSWORD = \⏎    "§"
variable "db_password" {⏎  type    = string⏎  default = "§"⏎}
User.objects.create_superuser("ann", "ann@shop.test", "§")
rootpw §
xfreerdp /u:ann /p:§ /v:host
用 § 这个密码登录
密码的默认值是 §
| Host | User | Password |⏎|---|---|---|⏎| db | root | § |⏎| cache | ann | `§` |
| 服务 | 登录密码 | 备注 |⏎| :-- | :-- | :-- |⏎|db|§|v1.2.3-rc1|
""")

# These say so little that only a value which looks like nothing but a password is masked.
LOOSE_PASSWORDS = ["Tr0ub4dor&3", "P@ssw0rd!", "Xk9#mQ2$vL", "Summer2031", "admin123"]
LOOSE_PLACES = lines(r"""
The password has changed, it's now §
The password on the bastion host that we use for staging is §.
I set the admin pass to §
username ann, pass §
sign in with ann@shop.test / §
use admin:§ to log in
ssh 上去，root/§
密码忘了说了，是§
数据库的密码我改了，现在是 §，再试试
密码还是之前那个 §
管理员密码默认§
""")

TOKEN_PLACES = lines(r"""
API_KEY=§
AWS_SECRET_ACCESS_KEY=§
aws_secret_access_key = §
aws configure set aws_secret_access_key §
STRIPE_KEY=§
SECRET_KEY_BASE=§
API_KEY_OPENAI=§
GITHUB_PAT=§
//registry.test/:_authToken=§
SECRET_KEY = '§'
{"access_token":"§","expires_in":3600}
{"auths": {"registry.test": {"auth": "§"}}}
clientSecret: §
token: §
api_keys = ["§"]
client = Client(api_key="§")
tool --token §
tool --api-key=§
curl -H "Authorization: Bearer §" https://shop.test
Authorization: Basic §
Proxy-Authorization: §
headers = {"Authorization": "Token §"}
-Headers @{Authorization = "Bearer §"}
X-Api-Key: §
PRIVATE-TOKEN: §
Ocp-Apim-Subscription-Key: §
Cookie: theme=dark; sessionid=§
Set-Cookie: sid=§; Path=/; HttpOnly
curl -b "sid=§" https://shop.test
https://shop.test/cb?access_token=§&state=1
https://shop.test/map?key=§
https://files.test/a?sv=2030&sig=§
AccountName=shop;AccountKey=§;EndpointSuffix=test
<ApiKey>§</ApiKey>
my API key is §
here is the token: §
use the token § for now
密钥是§
我的 API key 是 §
金鑰：§
Use this key: §
cookies={"sid": "§"}
访问令牌为 §
""")

WORD_PLACES = lines(r"""
DB_PASSWORD=§
JWT_SECRET=§
  password: §
password = §
{"password": "§"}
tool --password §
mysql -p§
Server=db;Password=§;
host=db password=§
amqp://guest:§@queue/
the password is §
The wifi password is "§" on this floor
密码是§
""")

HARMLESS = lines(r"""
密码重置的工单是 SHOP-1234
密码模块的提交是 a1b2c3d
密码字段改名了，现在是 password_hash
用 sha256 这个密码哈希算法
the password form broke, it's now returning 500
the password test passes in Chrome120
账号 admin / editor
password: !vault |
password: !secret db_password
it does not hash the password which means it is subject to truncation
src/admin/UserList22
chown root:Domain2 /srv
| Field | Password |⏎|---|---|⏎| type | varchar(64) |⏎| rule | required |
| Model | Token |⏎|---|---|⏎| small | 128000 |
variable "db_password" {⏎  sensitive = true⏎}
commit 9fceb02d0ae598e95dc970b74767f19372d61af8
id 123e4567-e89b-12d3-a456-426614174000
{"key": "123e4567-e89b-12d3-a456-426614174000", "session_id": "123e4567-e89b-12d3-a456-426614174000"}
image@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
max_tokens=2048
MAX_TOKENS=204800
{"maxTokens": 2048, "input_tokens": 1234567, "token_type": "bearer"}
token_count = len(tokens)
password = os.environ["DB_PASSWORD"]
password = getpass.getpass("Password: ")
password = input("Enter password: ") or fail("no")
password = request.form.get("password", "")
api_key = settings.API_KEY
apiKey: process.env.OPENAI_API_KEY,
self.password = password
    password = new_password
    password = password1
    token = tokens[0]
connect(user=user, password=password)
connect(password=pw, token=tok)
def login(user: str, password: str, token: Optional[str] = None) -> Token:
    password: SecretStr
  password: string;
  password: hashedPassword,
const token = await getToken();
if token == "identifier":
token = "number"
password = models.CharField(max_length=128)
ACCESS_TOKEN = "access_token"
API_KEY_HEADER = "X-Api-Key"
api_key_env = "OPENAI_API_KEY"
fields = ["username", "password", "email"]
parser.add_argument("--password", "-p", help="the password")
url = "https://shop.test/?token=" + token + "&a=1"
f"postgres://{user}:{password}@{host}/db"
postgres://ann:${DB_PASSWORD}@db/shop
DB_PASSWORD=${DB_PASSWORD}
DB_PASSWORD=
DB_PASSWORD=⏎DB_HOST=localhost
TOKEN=$(cat token.txt)
API_KEY=<your-key>
API_KEY=your_api_key_here
token: ${{ secrets.GITHUB_TOKEN }}
password: "{{ vault_password }}"
PASSWORD_FILE=/run/secrets/db
PASSWORD_MIN_LENGTH=12
TOKEN_URL=https://shop.test/oauth/token
PWD=/home/ann/shop
private_key: ./certs/server.key
secretName: shop-tls
id-token: write
credentials: "include"
{"password": null, "secret": false}
{"password": "Password", "confirmPassword": "Confirm your password"}
{"password": "请输入密码"}
eos_token = "</s>"
cache_key = "user:42:profile"
primary_key=True
def validate(self, password, user=None):
fields = ("usable_password", "password1", "password2")
make_api(token=token).create(name)
    token: Optional[Union[str, bytes]] = None,
private_key = Ed25519PrivateKey.from_private_bytes(data)
const escapeToken = /\\(?:x[0-9]{2})/g;
userpwd = "{}:{}".format(user, word)
the widget identified by `selector`
postgres://user:password@localhost/db
sorted(rows, key=lambda row: row.id)
<input type="password" name="password" placeholder="Password">
<label for="password">Passphrase</label>
Authorization: Bearer $TOKEN
Authorization: Bearer <token>
headers = {"Authorization": f"Bearer {token}"}
headers["Authorization"] = "Bearer " + token
Authorization: required for all routes
Bearer authentication is described below
cookie = request.cookies.get("sid")
git checkout -b feature/login
mkdir -p build && ssh -p 2222 host
docker run -p 8080:80 -u 1000:1000 nginx
mysql -u root -p shop
docker login --password-stdin
use the --password flag or --token option
git@shop.test:team/api.git ssh://git@shop.test:22/team/api.git
http://localhost:3000/@scope/package
http://localhost:8000/users?email=ann@shop.test
https://shop.test/search?key=name&code=404&page_token=abc123def456
proxy_pass http://backend;
pip install sk-learn-style-estimators task-1234567890abcdef1234
from huggingface_hub import hf_hub_download_with_retry
-----BEGIN PUBLIC KEY-----⏎MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE⏎-----END PUBLIC KEY-----
if line.startswith("-----BEGIN RSA PRIVATE KEY-----"):
The password is stored in the vault.
The password is incorrect.
My password is too short, and the token is expired.
The password is hashed with bcrypt; the password is SHA-256 hashed.
The password must be 12 characters long.
the password is `DB_PASSWORD` in .env
Send the password to ann@shop.test
Reset your password to continue.
    password: The user's password.
The key is to keep the token budget at 4096.
the cache key is user:42
PASS: test_login_flow2
--- PASS: TestLogin (0.00s)
12 passed, 0 failed
password authentication failed for user "ann"
密码是否正确？密码为空时报错。
密码至少8位，密码长度为 12
密码用 bcrypt 加密，密码是 MD5 存的
密码保存在 .env 里
密碼是必填欄位，金鑰放在 config/keys.json
令牌有效期为 3600 秒
密钥是 RSA-2048 的
Setting up libsecret-1-0:amd64 (0.20.5-3), passwd:arm64 and libtoken-dev:i386
postgresql://app:DB_PASSWORD@db/shop
SERVICE_ROLE_KEY=&lt;your-anon-key&gt;
gcloud run deploy api --set-secrets "JWT_SECRET=jwt-secret:latest,DB_PASSWORD=db-password:3"
gcloud secrets versions access latest --secret=my-db-password
docker build --secret id=npm,src=.npmrc .
Secret: projects/123456789/secrets/db-password/versions/2
existingSecret: shop-postgres-auth
if (token === '--json') {
token: !!authStore.token
JWT_SECRET=your-256-bit-secret
API_KEY=sk-ant-your-key
"jsonwebtoken": "^9.0.2", "generate-password": "1.7.1"
--- PASS: TestLogin2 (0.00s)
""")
