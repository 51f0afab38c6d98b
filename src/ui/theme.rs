//! Colours, icons and fonts. A status is always an icon and a word, never a colour alone.

use eframe::{
    egui::{self, Color32, Context, FontData, FontFamily, FontId, TextStyle, Theme, Ui, vec2},
    epaint::text::{FontInsert, FontPriority, InsertFontFamily},
};
use lucide_icons::Icon;

use crate::verdict::Verdict;

/// From worst to best, as rows are sorted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Bad,
    Warning,
    Doubt,
    Slow,
    Good,
    Neutral,
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Fails => Self::Bad,
            Verdict::Partial => Self::Warning,
            Verdict::Unknown => Self::Doubt,
            Verdict::Jit => Self::Slow,
            Verdict::Runs => Self::Good,
            Verdict::None => Self::Neutral,
        }
    }
}

/// A colour's value on a light and on a dark background.
#[derive(Clone, Copy)]
pub struct Token(u32, u32);

pub const KEYWORD: Token = Token(0x7a3eb1, 0xc792ea);
pub const REGISTER: Token = Token(0x0b5fb0, 0x82b8ff);
pub const NUMBER: Token = Token(0xa14f00, 0xf0b06a);
pub const COMMENT: Token = Token(0x5c7a5c, 0x7d9a7d);
/// For slices and header fields, which only need telling apart.
pub const SERIES: [Token; 8] = [
    Token(0x3f7fc4, 0x5b9bdf),
    Token(0xc9772b, 0xe39a52),
    Token(0x3a9668, 0x55b585),
    Token(0x9565c4, 0xb088dc),
    Token(0x2f9aa3, 0x4fb9c2),
    Token(0xc25a7c, 0xdf7f9f),
    Token(0x9a8f24, 0xbdb148),
    Token(0x6673cc, 0x8a95e6),
];

impl Token {
    pub fn colour(self, ui: &Ui) -> Color32 {
        self.on(ui.visuals().dark_mode)
    }

    fn on(self, is_dark: bool) -> Color32 {
        let [_, red, green, blue] = if is_dark { self.1 } else { self.0 }.to_be_bytes();
        Color32::from_rgb(red, green, blue)
    }
}

impl Tone {
    pub fn colour(self, ui: &Ui) -> Color32 {
        self.token().colour(ui)
    }

    fn token(self) -> Token {
        match self {
            Self::Bad => Token(0xc02626, 0xff7b72),
            Self::Warning => Token(0xa85500, 0xf2a93b),
            Self::Doubt => Token(0x7a44b8, 0xc49bf5),
            Self::Slow => Token(0x0b62b8, 0x6cb6ff),
            Self::Good => Token(0x17773a, 0x5fd07f),
            Self::Neutral => Token(0x6a6f76, 0x9197a0),
        }
    }

    /// For a background under ordinary text.
    pub fn tint(self, ui: &Ui, strength: f32) -> Color32 {
        ui.visuals()
            .panel_fill
            .lerp_to_gamma(self.colour(ui), strength)
    }

    pub fn icon(self) -> Icon {
        match self {
            Self::Bad => Icon::CircleX,
            Self::Warning => Icon::TriangleAlert,
            Self::Doubt => Icon::CircleQuestionMark,
            Self::Slow => Icon::Clock,
            Self::Good => Icon::CircleCheck,
            Self::Neutral => Icon::Minus,
        }
    }
}

pub fn install(context: &Context) {
    let families =
        [FontFamily::Proportional, FontFamily::Monospace].map(|family| InsertFontFamily {
            family,
            priority: FontPriority::Lowest,
        });
    let on_baseline = egui::FontTweak {
        y_offset_factor: 0.13,
        ..Default::default()
    };
    context.add_font(FontInsert::new(
        "icons",
        FontData::from_static(lucide_icons::LUCIDE_FONT_BYTES).tweak(on_baseline),
        families.into(),
    ));
    context.all_styles_mut(|style| {
        style.spacing.item_spacing = vec2(8.0, 5.0);
        style.spacing.button_padding = vec2(7.0, 3.0);
        style.spacing.interact_size.y = 21.0;
        style.spacing.scroll = egui::style::ScrollStyle::thin();
        let sizes = [
            (TextStyle::Body, 13.5),
            (TextStyle::Button, 13.5),
            (TextStyle::Small, 11.0),
            (TextStyle::Heading, 17.0),
        ];
        style
            .text_styles
            .extend(sizes.map(|(name, size)| (name, FontId::proportional(size))));
        style
            .text_styles
            .insert(TextStyle::Monospace, FontId::monospace(12.0));
    });
    for (theme, text, selection) in [
        (Theme::Light, 40, Color32::from_rgb(200, 222, 248)),
        (Theme::Dark, 205, Color32::from_rgb(34, 66, 104)),
    ] {
        context.style_mut_of(theme, |style| {
            let visuals = &mut style.visuals;
            visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(text);
            visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(text);
            visuals.selection.bg_fill = selection;
            visuals.hyperlink_color = Tone::Slow.token().on(theme == Theme::Dark);
            visuals.weak_text_alpha = 0.7;
        });
    }
}
