//! RTF as Outlook's Word editor writes it, cut down to a few entries of each table.
//!
//! Whatever was typed, the tables around the text mention bold, underline, colours, table rows and numbering.

use crate::Sample;
use crate::rtf::escaped;

const TABLES: &str = r"{\rtf1\adeflang1025\ansi\ansicpg1252\uc1\adeff31507\deff0\stshfdbch0\stshfloch31506
\stshfhich31506\stshfbi31507\deflang1033\deflangfe1033\themelang1033\themelangfe0\themelangcs0{\fonttbl{\f0
\fbidi \froman\fcharset0\fprq2{\*\panose 02020603050405020304}Times New Roman;}{\f3\fbidi \froman\fcharset2\fprq2
{\*\panose 05050102010706020507}Symbol;}{\f11\fbidi \fmodern\fcharset128\fprq1
{\*\panose 02020609040205080304}MS Mincho{\*\falt ?l?r ??\'81\'66c};}{\f37\fbidi \fswiss\fcharset0\fprq2
{\*\panose 020f0502020204030204}Calibri;}{\fhiminor\f31506\fbidi \fswiss\fcharset0\fprq2
{\*\panose 020f0502020204030204}Calibri;}{\fbiminor\f31507\fbidi \froman\fcharset0\fprq2
{\*\panose 02020603050405020304}Times New Roman;}}{\colortbl;\red0\green0\blue0;\red0\green0\blue255;\red0\green255
\blue255;\red0\green255\blue0;\red255\green0\blue255;\red255\green0\blue0;\red255\green255\blue0;\red255\green255
\blue255;\chyperlink\ctint255\cshade255\red5\green99\blue193;\cfollowedhyperlink\ctint255\cshade255\red149\green79
\blue114;}{\*\defchp \f31506\fs22 }{\*\defpap \ql \li0\ri0\widctlpar\wrapdefault\aspalpha\aspnum\faauto\adjustright
\rin0\lin0\itap0 }\noqfpromote {\stylesheet{\ql \li0\ri0\widctlpar\wrapdefault\aspalpha\aspnum\faauto\adjustright
\rin0\lin0\itap0\rtlch\fcs1 \af31507\afs22\alang1025 \ltrch\fcs0 \f31506\fs22\lang1033\langfe1033
\cgrid \snext0 \sqformat \spriority0 Normal;}{\s1\ql \li0\ri0\sb240\keepn\outlinelevel0\itap0 \rtlch\fcs1 \ab\af0
\afs32 \ltrch\fcs0 \b\fs32\cf9 \sbasedon0 \snext0 heading 1;}
{\*\cs10 \additive \ssemihidden \sunhideused \spriority1 Default Paragraph Font;}{\*\ts11\tsrowd\trftsWidthB3
\trpaddl108\trpaddr108\trcbpat1\trcfpat1\tblind0\tsvertalt\tsbrdrt\tsbrdrl\tsbrdrb\tsbrdrr\ql \li0\ri0\itap0 \f31506
\fs22 \snext11 \ssemihidden \sunhideused Normal Table;}{\*\cs15 \additive \rtlch\fcs1 \af0 \ltrch\fcs0 \ul
\cf9 \sbasedon10 \sunhideused \spriority99 Hyperlink;}{\*\cs16 \additive \rtlch\fcs1 \af0 \ltrch\fcs0 \ul
\cf10 \sbasedon10 \ssemihidden \spriority99 FollowedHyperlink;}{\*\cs17 \additive \rtlch\fcs1 \af31507 \ltrch
\fcs0 \f31506\cf0 \sbasedon10 \ssemihidden \spersonal \scompose EmailStyle17;}{\s18\ql \li720\ri0\lin720\itap0
\contextualspace \f31506\fs22 \sbasedon0 \snext18 \spriority34 List Paragraph;}}
";

const LIST_TABLES: &str = r"{\*\listtable{\list\listtemplateid-7\listhybrid{\listlevel\levelnfc23\leveljc0\levelfollow0
\levelstartat1{\leveltext\'01\u-3913 ?;}{\levelnumbers;}\f3\fbias0 \fi-360\li720\lin720 }{\listname ;}\listid41}}
{\*\listoverridetable{\listoverride\listid41\listoverridecount0\ls1}}
";

const SETTINGS: &str = r"{\*\rsidtbl \rsid4210\rsid9377}{\mmathPr\mmathFont34\mbrkBin0\mdispDef1\mwrapIndent1440
\mnaryLim1}{\*\xmlnstbl {\xmlns1 http://schemas.microsoft.com/office/word/2003/wordml}}\paperw12240\paperh15840
\margl1440\margr1440\margt1440\margb1440\gutter0\ltrsect\widowctrl\ftnbj\aenddoc\trackmoves0\trackformatting1
\noxlattoyen\noultrlspc\formshade\horzdoc\viewkind5\viewscale100\pgbrdrhead\pgbrdrfoot\nolnhtadjtbl\newtblstyruls
\rsidroot4210 \fet0{\*\wgrffmtfilter 2450}\ilfomacatclnup0\ltrpar\sectd \ltrsect\linex0\endnhere\sectdefaultcl
\sftnbj {\*\pnseclvl1\pnucrm\pnstart1\pnindent720\pnhang {\pntxta .}}{\*\pnseclvl5\pndec\pnstart1\pnindent720
\pnhang {\pntxtb (}{\pntxta )}}\pard\plain \ltrpar\ql \li0\ri0\widctlpar\wrapdefault\aspalpha\aspnum\faauto
\adjustright\rin0\lin0\itap0\pararsid9377\rtlch\fcs1 \af31507\afs22\alang1025 \ltrch\fcs0 \f31506\fs22\lang1033
\langfe1033\cgrid\langnp1033\langfenp1033
";

/// Plain text has a character style and a colour too: those for composing, which change nothing.
const RUN: &str = r"{\rtlch\fcs1 \af31507 \ltrch\fcs0 \cs17\cf0\insrsid9377 ";

const END: &str = r"{\*\themedata 504b0304140006000800000021000000000000000000000000000000504b0506}
{\*\colorschememapping 3c3f786d6c2076657273696f6e3d22312e30223f3e}{\*\latentstyles\lsdstimax376\lsdlockeddef0
\lsdprioritydef99{\lsdlockedexcept \lsdqformat1 \lsdpriority0 \lsdlocked0 Normal;
\lsdqformat1 \lsdpriority22 \lsdlocked0 Strong;\lsdsemihidden1 \lsdlocked0 List Bullet;
\lsdpriority39 \lsdlocked0 Table Grid;\lsdsemihidden1 \lsdunhideused1 \lsdlocked0 Hyperlink;}}
{\*\datastore 0105000002000000180000000000}}";

/// Up to the text that is shown.
const LINK: &str = r#"{\field{\*\fldinst {\rtlch\fcs1 \af31507 \ltrch
\fcs0 \insrsid9377  HYPERLINK "https://example.org/plan" }
{\insrsid9377 {\*\datafield 00d0c9ea79f9bace118c8200aa004ba90b0200000003000000}}}{\fldrslt {\rtlch\fcs1 \af31507
\ltrch\fcs0 \cs15\ul\cf9\insrsid9377 "#;

const ROW: &str = r"\trowd \irow0\irowband0\lastrow \ltrrow\ts11\trgaph108\trleft-108\trbrdrt\brdrs\brdrw10
\clvertalt\clbrdrb\brdrs\brdrw10 \cellx4680\clvertalt\clbrdrb\brdrs\brdrw10 \cellx9468";

/// The second copy is for readers that skip the first.
const PICTURE: &str = r"{\rtlch\fcs1 \af31507 \ltrch\fcs0 \lang1024\noproof\insrsid9377 {\*\shppict{\pict{\*\picprop
\shplid1025{\sp{\sn shapeType}{\sv 75}}}\picscalex100\picscaley100\picw26\pich26\picwgoal900\pichgoal900
\pngblip 89504e470d0a1a0a0000000d49484452}}{\nonshppict{\pict\picw26\pich26\wmetafile8 010009000003}}\par }";

const BULLET: &str = r"{\listtext\pard\plain\ltrpar \s18 \f3\fs22 \loch\af3\hich\f3 \'b7\tab}\pard\plain \ltrpar\s18\ql
\fi-360\li720\ri0\widctlpar\ls1\lin720\itap0\contextualspace \f31506\fs22 ";

fn paragraph(content: &str) -> String {
    [RUN, content, "\n\\par }"].concat()
}

fn document(lines: &[&str], tables: &str, last: &str) -> String {
    let text: String = lines.iter().map(|line| paragraph(&escaped(line))).collect();
    [TABLES, tables, SETTINGS, &text, last, END].concat()
}

pub fn with_sample(lines: &[&str], sample: Sample) -> String {
    let link = |text| [LINK, text, r"}}}\sectd \ltrsect\linex0\sectdefaultcl ", &paragraph("")].concat();
    let stressed = |words| {
        [RUN, r"Be }{\rtlch\fcs1 \af31507 \ltrch\fcs0 ", words, r"\insrsid9377 on time}", &paragraph("")].concat()
    };
    let last = match sample {
        Sample::Nothing => String::new(),
        Sample::OtherScript => {
            paragraph(r"\loch\af11\hich\af11\dbch\f11\langfe1041 \uc2\u26481\'93\'8c\u20140\'8b\'9e")
        }
        Sample::BareAddress => link("https://example.org/plan"),
        Sample::Bold => stressed(r"\b"),
        Sample::Link => link("The plan"),
        Sample::Table => {
            let cells = r"\pard \ltrpar\ql \intbl {\insrsid9377 Room\cell 12\cell }\pard \intbl {";
            [ROW, cells, ROW, r"\row }\pard \ltrpar\ql \itap0 ", &paragraph("")].concat()
        }
        Sample::Picture => PICTURE.to_owned(),
        Sample::Colour => stressed(r"\cf6"),
        Sample::List => [BULLET, &paragraph("Bread"), BULLET, &paragraph("Milk")].concat(),
    };
    document(lines, if sample == Sample::List { LIST_TABLES } else { "" }, &last)
}

/// [MAPI, Rendering an Attachment in RTF Text]
pub fn with_object(lines: &[&str]) -> String {
    document(lines, "", &paragraph(r"\objattph\'20"))
}
