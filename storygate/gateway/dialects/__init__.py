"""The providers' wire formats. The recorder reads them, and writes them only for placeholders and swapped models."""

from storygate.gateway.dialects.anthropic import Messages
from storygate.gateway.dialects.chat import Chat
from storygate.gateway.dialects.dialect import Dialect
from storygate.gateway.dialects.embeddings import Embeddings
from storygate.gateway.dialects.gemini import Gemini
from storygate.gateway.dialects.responses import Responses

DIALECTS: dict[str, Dialect] = {
    dialect.name: dialect for dialect in (Chat(), Responses(), Embeddings(), Messages(), Gemini())
}
