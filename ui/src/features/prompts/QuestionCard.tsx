import { MessageCircleQuestion } from "lucide-react";
import { useId, useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import type { Question, QuestionPrompt } from "@/bridge";
import { Button } from "@/components/Button";
import { Input, Tick } from "@/components/Field";
import { FailureNotice } from "@/features/shell/Failures";
import { inert } from "@/lib/inert";
import { answer } from "@/state/controller";
import { useAction } from "@/state/hooks";
import { usePromptFocus } from "./usePromptFocus";

function QuestionField({
  question,
  onAnswer,
}: {
  question: Question;
  onAnswer(text: string): void;
}) {
  const { t } = useTranslation();
  const name = useId();
  const [picked, setPicked] = useState<string | null>(null);
  const [typed, setTyped] = useState("");
  const placeholder = t(question.options.length > 0 ? "question.other" : "question.answer");
  return (
    <fieldset className="min-w-0">
      <legend className="wrap-anywhere mb-1 whitespace-pre-wrap font-medium text-base">
        {inert(question.question)}
      </legend>
      {[...new Set(question.options)].map((option) => (
        <Tick
          key={option}
          type="radio"
          name={name}
          checked={picked === option}
          onChange={() => {
            setPicked(option);
            onAnswer(option);
          }}
        >
          <span className="wrap-anywhere py-1">{inert(option)}</span>
        </Tick>
      ))}
      <Input
        aria-label={placeholder}
        placeholder={placeholder}
        className="mt-1"
        value={picked === null ? typed : ""}
        onChange={({ target }) => {
          setPicked(null);
          setTyped(target.value);
          onAnswer(target.value.trim());
        }}
      />
    </fieldset>
  );
}

export function QuestionCard({ sessionId, prompt }: { sessionId: string; prompt: QuestionPrompt }) {
  const { t } = useTranslation();
  const card = useRef<HTMLFormElement>(null);
  usePromptFocus(card);
  const unanswered = prompt.questions.map(() => "");
  const [answers, setAnswers] = useState(unanswered);
  const { failure, run } = useAction();
  const send = (given: string[]) => run(() => answer(sessionId, prompt.id, given));
  return (
    <form
      ref={card}
      tabIndex={-1}
      aria-label={t("question.title")}
      data-prompt="question"
      onSubmit={(event) => {
        event.preventDefault();
        void send(answers);
      }}
      className="flex min-h-0 animate-rise flex-col rounded-xl border border-status-warning/50 bg-surface shadow-card focus-visible:outline-1 focus-visible:-outline-offset-1"
    >
      <h2 className="flex items-center gap-2 px-3.5 pt-3 pb-1.5 text-ink-muted text-xs">
        <MessageCircleQuestion className="text-status-warning" />
        {t("question.title")}
      </h2>
      <div className="min-h-0 space-y-4 overflow-y-auto px-3.5 pb-3">
        {prompt.questions.map((question, index) => (
          <QuestionField
            // biome-ignore lint/suspicious/noArrayIndexKey: answers go back by position.
            key={index}
            question={question}
            onAnswer={(text) => setAnswers(answers.with(index, text))}
          />
        ))}
        <FailureNotice failure={failure} />
      </div>
      <div className="flex justify-end gap-2 border-t px-3.5 py-2.5">
        <Button onClick={() => send(unanswered)}>{t("question.skip")}</Button>
        <Button type="submit" variant="primary" disabled={!answers.some(Boolean)}>
          {t("question.send")}
        </Button>
      </div>
    </form>
  );
}
