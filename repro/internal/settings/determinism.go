package settings

import "slices"

// frameworkAdvice is in order of relevance: a trainer before the framework that
// it drives, and last what the others install as a dependency.
var frameworkAdvice = []struct {
	packages string // as for matches
	advice   string
	onGPU    string // in its place, if the advice differs
}{
	{
		packages: "transformers",
		advice:   "With Transformers, pass seed and full_determinism=True to TrainingArguments, or call transformers.enable_full_determinism(SEED).",
	},
	{
		packages: "lightning pytorch-lightning",
		advice:   "With Lightning, call seed_everything(SEED, workers=True) and pass deterministic=True to the Trainer.",
	},
	{
		packages: "torch pytorch",
		advice:   "With PyTorch, call torch.manual_seed(SEED) and torch.use_deterministic_algorithms(True), and keep the number of threads the same.",
		onGPU: "With PyTorch on a GPU a seed is not enough: also call torch.use_deterministic_algorithms(True), " +
			"set CUBLAS_WORKSPACE_CONFIG=:4096:8 and leave torch.backends.cudnn.benchmark off.",
	},
	{
		packages: "tensorflow tensorflow-cpu tensorflow-gpu tensorflow-macos tf-nightly",
		advice:   "With TensorFlow, call tf.keras.utils.set_random_seed(SEED) and tf.config.experimental.enable_op_determinism().",
	},
	{
		packages: "jax jaxlib",
		advice:   "With JAX, derive every key from one jax.random.key(SEED).",
		onGPU:    "With JAX on a GPU, derive every key from one jax.random.key(SEED) and set XLA_FLAGS=--xla_gpu_deterministic_ops=true.",
	},
	{
		packages: "xgboost xgboost-cpu py-xgboost",
		advice:   "With XGBoost, set random_state, and avoid the gblinear booster's shotgun updater, which is never deterministic.",
	},
	{
		packages: "lightgbm",
		advice:   "With LightGBM, set seed, deterministic=true and one of force_row_wise and force_col_wise.",
		onGPU:    "With LightGBM, set seed, deterministic=true and one of force_row_wise and force_col_wise, and train on the CPU: they do not make a GPU deterministic.",
	},
	{
		packages: "catboost",
		advice:   "With CatBoost, set random_seed.",
		onGPU:    "With CatBoost, set random_seed and task_type=\"CPU\": its training on a GPU is never deterministic.",
	},
	{
		packages: "scikit-learn",
		advice:   "With scikit-learn, pass an integer random_state to every estimator and splitter that takes one, train_test_split included.",
	},
	{
		packages: "numpy",
		advice: "With NumPy, seed each numpy.random.default_rng(SEED), call numpy.random.seed(SEED) for older code, " +
			"and fix OMP_NUM_THREADS, since threads change the order of sums.",
	},
}

// Determinism returns a sentence on what makes it deterministic for each
// framework among packages, most relevant first. Names are normalised as on
// PyPI or conda-forge, and gpu says whether the run had one.
func Determinism(packages []string, gpu bool) []string {
	var sentences []string
	for _, f := range frameworkAdvice {
		switch {
		case !slices.ContainsFunc(packages, func(name string) bool { return matches(name, f.packages) }):
		case gpu && f.onGPU != "":
			sentences = append(sentences, f.onGPU)
		default:
			sentences = append(sentences, f.advice)
		}
	}
	return sentences
}
