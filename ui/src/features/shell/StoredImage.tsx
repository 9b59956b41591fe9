import { ImageOff } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { Image } from "@/bridge";
import { Drawer } from "@/components/Dialog";
import { queries } from "@/state/controller";
import { useQuery } from "@/state/hooks";

/** A thumbnail that has its final size before it loads, so that rows do not jump. */
export function StoredImage({ image, height }: { image: Image; height: number }) {
  const { t } = useTranslation();
  const [enlarged, setEnlarged] = useState(false);
  const { data, failure } = useQuery(queries.image, image.hash);
  const label = t("conversation.imageSize", { width: image.width, height: image.height });
  const source = data && `data:${image.media_type};base64,${data}`;
  const width = height * Math.min(Math.max(image.width / image.height, 0.75), 2.5);
  return (
    <>
      <button
        type="button"
        aria-label={failure ? t("errors.image_missing") : label}
        disabled={!source}
        onClick={() => setEnlarged(true)}
        style={{ width, height }}
        className="grid max-w-full shrink-0 cursor-zoom-in place-items-center overflow-hidden rounded-lg border bg-paper-sunken"
      >
        {source && <img src={source} alt="" style={{ width, height }} className="object-cover" />}
        {failure && <ImageOff className="text-ink-muted" />}
      </button>
      {enlarged && (
        <Drawer wide title={label} onClose={() => setEnlarged(false)}>
          <img src={source} alt={label} className="mx-auto rounded-lg border" />
        </Drawer>
      )}
    </>
  );
}
