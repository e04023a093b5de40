package redact

import (
	"strings"
	"testing"
)

func TestHoldsPassesOrdinaryCode(t *testing.T) {
	s := New([]string{"HF_TOKEN=" + hubToken, "MINIO_PASSWORD=minioadmin", "DB_PASSWORD=postgres"}, nil)
	for line := range strings.Lines(`token = os.environ["HF_TOKEN"]
api_key = os.getenv("OPENAI_API_KEY", "your-api-key-here")
client = OpenAI(api_key="EMPTY", base_url="http://localhost:8000/v1")
login(token="hf_` + strings.Repeat("x", 34) + `")
tokenizer.pad_token = "<|reserved_special_token_250|>"
token = "<|im_start|>assistant"; secret = load_secret_from_vault_v2(name)
key, subkey = jax.random.split(jax.random.PRNGKey(0))
model = AutoModel.from_pretrained("org/Llama-3.1-8B-Instruct", token=True, revision="` + hexKey + `")
cache_key = "` + hexKey + `"; sha256 = "` + noise(64, digits+"abcdef") + `"
key = "model.layers.0.self_attn.k_proj.weight"
class_token = "ViT-B16-224px-in21k-ft1k"; hub_token = "${HF_TOKEN}"
headers = {"Authorization": f"Bearer {token}"}
engine = create_engine(f"postgresql://{user}:{password}@{host}/db")
s3 = Minio("localhost:9000", access_key="minioadmin", secret_key="minioadmin")
run_name = "sk-learn-random-forest-baseline-model"; region = "ASIA"
def hf_hub_download_with_retries_and_backoff(): hf_ConvertCheckpointToSafetensorsFormat()
connect(user=user, password=password2, host=host)
def login(password: str, db_password: Optional[str] = None): password = pw1
password = getpass("Password: "); PGPASSWORD="$1"; password_field = "pwd1"; password_env = "DB_PASS"
POSTGRES_PASSWORD=postgres; password = "changeme"; password = "admin"; password = ""
wandb_api_key: ${oc.env:WANDB_API_KEY}
"image/png": "` + noise(20_000, alphanumeric+"+/") + `"
`) {
		if why := s.Holds([]byte(line)); why != "" {
			t.Errorf("%.200q holds %s", line, why)
		}
	}
}

func TestHoldsNamesWhatItFinds(t *testing.T) {
	for content, want := range map[string]string{
		`run("` + hexKey + `")`:                          "the value of WANDB_API_KEY",
		`api_key = "` + noise(32, alphanumeric) + `"`:    "a secret assigned to api_key",
		`x = "gh` + `p_` + noise(36, alphanumeric) + `"`: "a GitHub token",
		`password = "hunter2"`:                           "a password",
		`connect(passwd='tulip')`:                        "a password",
		`PGPASSWORD=tulip psql`:                          "a password",
		`db_password: tulip7`:                            "a password",
	} {
		if got := learned().Holds([]byte(content)); got != want {
			t.Errorf("Holds(%q) = %q, want %q", content, got, want)
		}
	}
}

func TestCredentialPath(t *testing.T) {
	for want, paths := range map[bool]string{
		true:  "/home/a/.aws/credentials /run/secrets/db /home/a/.cache/huggingface/token /scratch/hf_home/token /etc/shadow",
		false: "/home/a/.cache/huggingface/hub/m/tokenizer.json /data/token /data/secrets/a.csv /etc/hosts /run/secretsx",
	} {
		for path := range strings.FieldsSeq(paths) {
			if CredentialPath(path) != want {
				t.Errorf("CredentialPath(%s) is not %v", path, want)
			}
		}
	}
}
