"""Real transformers models that are small enough to build in a test. Importing this skips a file without PyTorch."""

import pytest

_REASON = "needs the `local` extra: run `scripts/install dev local`"
torch = pytest.importorskip("torch", reason=_REASON)
transformers = pytest.importorskip("transformers", reason=_REASON)
tokenizers = pytest.importorskip("tokenizers", reason=_REASON)

END = "<|end|>"
CONTEXT = 2048
TEMPLATE = (
    "{% for message in messages %}"
    "{% if not message.content %}{{ raise_exception('A message is empty') }}{% endif %}"
    "{{ message.content }}<|end|>"
    "{% endfor %}"
)


def byte_tokenizer():
    letters = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    core = tokenizers.Tokenizer(tokenizers.models.BPE({letter: place for place, letter in enumerate(letters)}, []))
    core.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = tokenizers.decoders.ByteLevel()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, eos_token=END, chat_template=TEMPLATE)


def untrained(architecture="llama", **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        architecture,
        vocab_size=257,
        eos_token_id=256,
        bos_token_id=None,
        pad_token_id=None,
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        max_position_embeddings=CONTEXT,
        **settings,
    )
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def save_trained(folder, lessons):
    """Saves a model that has learnt these (prompt, reply) pairs by heart."""
    network, tokenizer = untrained(), byte_tokenizer()
    texts = [tokenizer.encode(f"{prompt}{END}{reply}{END}") for prompt, reply in lessons]
    width = max(map(len, texts))
    labels = torch.tensor([text + [-100] * (width - len(text)) for text in texts])
    optimizer = torch.optim.Adam(network.parameters(), lr=0.005)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, start_factor=1, end_factor=0.1, total_iters=200)
    for _ in range(200):
        optimizer.zero_grad()
        network(input_ids=labels.clamp(min=0), labels=labels).loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        schedule.step()
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def save_embedder(folder, words):
    """An untrained one: texts are alike to it as far as they share words."""
    torch.manual_seed(0)
    vocabulary = {word: place for place, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    config = transformers.BertConfig(
        vocab_size=len(vocabulary), hidden_size=256, intermediate_size=8, num_hidden_layers=0, num_attention_heads=1
    )
    network = transformers.BertModel(config)
    torch.nn.init.normal_(network.embeddings.word_embeddings.weight[5:], std=1)  # so that words outweigh positions
    network.save_pretrained(folder)
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return folder
