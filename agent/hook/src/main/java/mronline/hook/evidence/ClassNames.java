package mronline.hook.evidence;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Finds what may be the names of classes in text. Inside this package, names have the JVM's form: com/acme/Outer$Inner. */
final class ClassNames {
  static final int LONGEST_NAME = 300;

  private static final Pattern CONVENTIONAL = Pattern.compile("([a-z][a-z0-9_]*/){2,}[A-Z][\\w$]*");

  private ClassNames() {}

  static String internal(String name) {
    return name.replace('.', '/');
  }

  /** As Java source has it, and cut to a bound. */
  static String reported(String name) {
    return name.substring(0, Math.min(name.length(), LONGEST_NAME)).replace('/', '.');
  }

  static boolean isNameCharacter(int character) {
    return character == '.' || (character > ' ' && character != 0x7f && Character.isJavaIdentifierPart(character));
  }

  static boolean isPossible(String word) {
    return !word.isEmpty() && word.length() <= LONGEST_NAME && Character.isJavaIdentifierStart(word.charAt(0)) && !word.endsWith(".");
  }

  /** Whether it looks so much like a class that failing to find one means something. */
  static boolean isConventional(String name) {
    return name.length() <= LONGEST_NAME && CONVENTIONAL.matcher(name).matches();
  }

  /** Dotted words anywhere. A word without a package counts only as an item of a list, or before a bracket. */
  static List<String> in(String text) {
    List<String> names = new ArrayList<>();
    for (int start = 0, end = 0; start < text.length(); start = ++end) {
      while (end < text.length() && isNameCharacter(text.charAt(end))) {
        end++;
      }
      String word = text.substring(start, end);
      if (isPossible(word) && (word.indexOf('.') > 0 || (isAnyOf(",;(", text, start, -1) && isAnyOf(",;(", text, end - 1, 1)))) {
        names.add(internal(word));
      }
    }
    return names;
  }

  /** Whether the next character in that direction, past white space, is one of these or the text's end. */
  private static boolean isAnyOf(String characters, String text, int from, int step) {
    int at = from + step;
    while (at >= 0 && at < text.length() && Character.isWhitespace(text.charAt(at))) {
      at += step;
    }
    return at < 0 || at >= text.length() || characters.indexOf(text.charAt(at)) >= 0;
  }
}
