package settings

import (
	"slices"
	"strings"
	"testing"
)

func TestNamed(t *testing.T) {
	isSet := func(name string) bool { return matches(name, "SET lower_set APP_DEPTH DEPTH _") }
	for source, want := range map[string]string{
		`os.environ["B"] + os.environ.get('A', "DEFAULT") + os.getenv("frac")`: "A B frac",
		"os.environ.get(\n    \"A\",\n)":                                       "A",
		`"A" in os.environ or 'B' not in os.environ or os.environb[b"C"]`:      "A B C",
		`"x = os.environ[\"A\"]\n",`:                                           "A",
		"os.Getenv(\"A\"); os.LookupEnv(`B`); std::getenv(\"C\")":              "A B C",
		`process.env.A; process.env["B"]; process.env.hasOwnProperty(x)`:       "A B",
		`Sys.getenv("A"); ENV["B"]; ENV.fetch("C"); get(ENV, "D", "1")`:        "A B C D",
		`env::var("A"); $ENV{B}; $ENV{'C'}; $env:D; option(envvar="E")`:        "A B C D E",
		`echo $A "${B:-$C}" out_$D$E ${#F} $local $lower_set $1 $RANDOM`:       "A B C D E F lower_set",
		"lr: ${oc.env:A,0.1}\nsize: ${model.size}":                             "A",
		"all:\n\t$(A) $(B:.c=.o) $(shell date) $(MAKE)":                        "A B",

		`name = "SET"; other = "UNSET"; key = 'lower_set'`:  "SET lower_set",
		"SET = 1\nBATCH_SIZE = 2\nlower_set = 3\nRESET = 4": "SET",

		"class S(BaseSettings):\n    depth: int\n    width: int\n    model_config = dict(env_prefix='app_')": "APP_DEPTH DEPTH",
		"class S(BaseModel):\n    depth: int": "",

		`os.getenv(NAME); os.getenv("PREFIX_" + x); os.getenv(f"P_{x}"); environ["wsgi.input"]`: "",
		`env["reward"]; env.get("done"); config.get("LR"); makeenv("PONG"); x.split("_")`:       "",
		`table$AGE; title("$R^2$ of $X$"); cost = "$5"`:                                         "",
		"": "", "$": "", `"`: "", `"A\`: "",
	} {
		if got := Named([]byte(source), isSet); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("Named(%q) = %q, want %q", source, got, want)
		}
	}
}

func FuzzNamed(f *testing.F) {
	f.Add(`os.environ["A"] ${B:-x} $C$ BaseSettings` + "\n d: int")
	f.Fuzz(func(t *testing.T, source string) {
		for _, name := range Named([]byte(source), func(string) bool { return false }) {
			if !strings.Contains(source, name) {
				t.Errorf("%q is not in the source", name)
			}
		}
	})
}

func BenchmarkNamed(b *testing.B) {
	source := []byte(strings.Repeat(`BATCH_SIZE = int(os.environ.get("BATCH_SIZE", 32))
def step(model, batch):
    loss = model(batch["input_ids"], labels=batch["labels"]).loss  # one pass
    return {"loss": loss.item(), "size": BATCH_SIZE}
`, 20_000))
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		Named(source, func(string) bool { return false })
	}
}
