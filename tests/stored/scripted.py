"""The model behind the stored run. Its replies prove plumbing, never a score."""

from causalarc.models.chat import Reply
from causalarc.models.metered import MeteredModel, Traffic


class Scripted(MeteredModel):
    def __init__(self, replies):
        super().__init__("scripted", Traffic(cache=True))
        self.replies = list(replies)

    def send(self, messages, attempt):
        return Reply(self.replies.pop(0), usage={"input_tokens": 100, "output_tokens": 10})
